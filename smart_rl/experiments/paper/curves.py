"""The paper's two tasks: learning curves across both phases, for each learner and teacher."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from matplotlib.figure import Figure

from smart_rl.experiments.paper.study import (
    FIRST_SEED,
    LEARNERS,
    Claim,
    Row,
    arena_for,
    curve,
    grouped,
    optimum,
    score,
    scores,
    seeds,
    told,
)
from smart_rl.experiments.training import Training

SHOWN, PRACTISED = 10, 40
TEACHERS = ("coded", "sloppy")
NEAR_BEST = 1.1


@dataclass(frozen=True)
class Curves:
    task: str

    def plan(self, quick: bool) -> list[Row]:
        tests, jobs = 4 if quick else 10, []
        for teacher in TEACHERS:
            jobs.append({"kind": "teacher", "teacher": teacher, "tests": tests})
            for learner in LEARNERS:
                marks = [3, 10, 13] if quick else [3, 10, 15, 25, 50]
                if learner == "lookahead":  # it needs no practice, and its refits are the dearest
                    marks = [3] if quick else [1, 3, 10]
                job = {
                    "kind": "curve",
                    "learner": learner,
                    "teacher": teacher,
                    "marks": marks,
                    "tests": tests,
                }
                jobs += [{**job, "seed": seed} for seed in seeds(1 if quick else 3)]
        # The headline figure: more seeds and more starts, behind the safety stop as a user would run it.
        tests, marks = (10, [20]) if quick else (100, [SHOWN + PRACTISED])
        jobs.append({"kind": "final teacher", "teacher": "sloppy", "tests": tests})
        job = {"kind": "final", "teacher": "sloppy", "marks": marks, "tests": tests}
        return jobs + [{**job, "seed": seed} for seed in seeds(2 if quick else 10)]

    def run(
        self,
        kind: str,
        teacher: str,
        tests: int,
        learner: str = "hedger",
        marks: Sequence[int] = (),
        seed: int = FIRST_SEED,
    ) -> Row:
        """Scores after each of `marks` episodes, of which the first ten are shown."""
        arena = replace(arena_for(self.task, learner, seed), safety_stop=kind.startswith("final"))
        if not marks:
            return {"scores": [score(arena, teacher, tests)], "best": optimum(self.task, tests)}
        training, measured = Training(arena), []
        for episode in range(1, marks[-1] + 1):
            _ = training.show(teacher) if episode <= SHOWN else training.practise()
            if episode in marks:
                measured.append(score(arena, training.policy, tests))
        return {"scores": measured}

    def summarise(self, rows: Sequence[Row]) -> Row:
        kinds = grouped(rows, "kind")
        curves = {
            name: {
                "episodes": runs[0]["marks"],
                "scores": [scores(mark) for mark in zip(*(run["scores"] for run in runs), strict=True)],
            }
            for name, runs in grouped(kinds["curve"], "learner", "teacher").items()
        }
        (taught,), last = kinds["final teacher"], [run["scores"][-1] for run in kinds["final"]]
        good = [one["success"] >= 0.95 and one["seconds"] <= NEAR_BEST * taught["best"] for one in last]
        return {
            "best_seconds": kinds["teacher"][0]["best"],
            "teachers": {run["teacher"]: scores(run["scores"]) for run in kinds["teacher"]},
            "curves": curves,
            "final": {
                **scores(last),
                "practised": kinds["final"][0]["marks"][-1] - SHOWN,
                "seeds": len(last),
                "seeds_near_best": sum(good),
                "best_seconds": taught["best"],
                "teacher": scores(taught["scores"]),
            },
        }

    def claims(self, result: Row) -> list[Claim]:
        final, best = result["final"], result["best_seconds"]
        ends = {name: one["scores"][-1] for name, one in result["curves"].items()}
        published = ends["published, sloppy"]
        return [
            Claim(
                f"`{self.task}`: the learner ends up better than its teacher",
                f"`hedger` {told(final)}; its sloppy teacher {told(final['teacher'])}",
                _within(final, final["teacher"]["seconds"]["mean"]),
            ),
            Claim(
                f"`{self.task}`: it ends up as good as the best driving",
                f"{final['seeds_near_best']} of {final['seeds']} seeds reach 95% within 10% of the optimum, "
                f"{final['best_seconds']:.1f} s; the worst {final['success']['min']:.0%}, "
                f"the slowest {final['seconds']['max'] or float('nan'):.1f} s",
                final["seeds_near_best"] >= 0.9 * final["seeds"],
            ),
            Claim(
                f"`{self.task}`: the published update gets there",
                f"{told(published)}; `tabular` {told(ends['tabular, sloppy'])}; the optimum {best:.1f} s",
                _within(published, NEAR_BEST * best),
            ),
            Claim(
                f"`{self.task}`: a coded and a sloppy teacher both do",
                "; ".join(f"after the {name} one {told(ends[f'hedger, {name}'])}" for name in TEACHERS),
                all(_within(ends[f"hedger, {name}"], NEAR_BEST * best) for name in TEACHERS),
            ),
        ]

    def draw(self, result: Row, figure: Figure) -> None:
        figure.set_size_inches(8, 4.8)
        best = result["best_seconds"]
        for (top, bottom), teacher in zip(
            figure.subplots(2, 2, sharex=True, sharey="row").T, TEACHERS, strict=True
        ):
            for axes, key in ((top, "success"), (bottom, "seconds")):
                for learner in LEARNERS:
                    one = result["curves"][f"{learner}, {teacher}"]
                    curve(axes, one["episodes"], [mark[key] for mark in one["scores"]], learner)
                axes.axhline(result["teachers"][teacher][key]["mean"], color="grey", ls="--", label="teacher")
                axes.axvspan(0, SHOWN, color="0.94", zorder=0)
            bottom.axhline(best, color="black", ls=":", label="optimum")
            top.set(title=f"{self.task}, {teacher} teacher", ylim=(-0.03, 1.05))
            bottom.set(xlabel="episodes (shaded: phase 1)", ylim=(0.95 * best, 1.8 * best))
        figure.axes[0].set_ylabel("success rate")
        figure.axes[2].set_ylabel("seconds, of the successes")
        figure.axes[2].legend(ncol=2, fontsize="small")


def _within(scored: Row, seconds: float) -> bool:
    return scored["success"]["mean"] >= 0.95 and scored["seconds"]["mean"] <= seconds
