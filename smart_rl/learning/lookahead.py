"""`lookahead`, our model-based extension: HEDGER holds the values of states, and a model tries the actions.

Q(s, a) = the imagined return of holding a + the feedback expected for it + the discounted V where it ends.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from smart_rl.learning.exploration import draw_whim
from smart_rl.learning.hedger import Hedger, weight_matrix
from smart_rl.learning.model import Model, Prospects, imagine
from smart_rl.learning.policy import Choice, Policy, Readiness
from smart_rl.learning.preferences import Preferences, fit_preferences, judged_steps
from smart_rl.learning.readiness import of_scenes
from smart_rl.learning.rehearsal import Rehearsal, rehearse
from smart_rl.learning.response import fit_response, retimed
from smart_rl.learning.transitions import Transitions
from smart_rl.learning.wedging import can_wedge, rash, way_out
from smart_rl.robot.body import MARGIN, Response
from smart_rl.robot.episode import Columns, Episode
from smart_rl.robot.geometry import Array, Velocity
from smart_rl.settings import Settings
from smart_rl.tasks.scene import NEARBY, Situation
from smart_rl.tasks.task import Task

NEIGHBOURS = 30
WIDTH = 1.0
MOST_SWEEPS = 400
HESITATION = 1.0  # s of getting nowhere, after which a robot that can wedge looks for a way out
PATIENCE = 4.0  # s of the same, after which preferences start to yield
STUCK = 8.0  # s of the same, after which it tries to escape


@dataclass(frozen=True)
class Lookahead:
    model: Model
    readiness: Readiness
    states: Array  # (n, features), rehearsed
    values: Array  # (n, 2): by the task's rewards alone, and what feedback adds to that
    judged: Mapping[str, Transitions] = field(default_factory=dict)  # kept only to save the next fit work
    whim: int | None = None  # an action to try throughout the next practice episode

    @property
    def task(self) -> Task:
        return self.model.task

    def value(self, states: Array) -> Array:
        return self._both_values(states).sum(axis=1)

    def act(self, at: Situation, last: Velocity, rng: np.random.Generator | None) -> Choice:
        model = self._model_for(at)
        ahead = imagine(model, at, np.array([last]))
        commands, values, barred = ahead.commands[0], self._worth(at, ahead), ahead.fatal[0]
        wary = can_wedge(at) and not self.task.fixed_speed
        if wary:
            hasty = rash(at, self.model.response, last, commands, MARGIN + model.spare) & ~ahead.arrives[0]
            barred = barred if (barred | hasty).all() else barred | hasty
        best = int(np.argmax(ahead.clearance[0] if barred.all() else np.where(barred, -np.inf, values)))
        if rng is not None and self.whim is not None and not barred[self.whim]:
            best = self.whim
        command = Velocity(*commands[best].tolist())
        if wary and self._delay_in_passing(at) > HESITATION:
            command = way_out(at, command, self.task.limits)
        return Choice(command, commands, values)

    def retimed(self, driven: Columns) -> Lookahead:
        response = retimed(self.model.response, self.task.robot, driven)
        unchanged = response == self.model.response
        return self if unchanged else replace(self, model=replace(self.model, response=response))

    def arrays(self) -> dict[str, Array]:
        response, preferences = self.model.response, self.model.preferences
        body = np.array([*np.ravel(response.gain), response.lag, response.delay])
        trees = asdict(preferences) if preferences else {}
        return {"response": body, "states": self.states, "values": self.values, **trees}

    @cached_property
    def _store(self) -> Hedger:
        return _value_store(self.task).fit(self.states, self.values[:, 0])

    def _both_values(self, states: Array) -> Array:
        return self._store.weights(states) @ self.values if len(self.states) else np.zeros((len(states), 2))

    def _worth(self, at: Situation, ahead: Prospects) -> Array:
        """Q of each action at the one pose of `at`."""
        waited = max(0.0, at.scene.stalled - math.pi / self.task.limits[1]) / self.task.period
        heed = self._heed(at)
        later = ahead.discounts[0] * (self._both_values(ahead.states[0]) @ (1, heed))
        # Time already spent in one spot shows that it was overvalued: a false peak to dither on.
        later -= ahead.stays[0] * np.abs(later) * (1 - self.task.discount**waited)
        values = ahead.returns[0] + heed * ahead.felt[0] + later
        if self._delay_in_passing(at) > STUCK and waited * self.task.period > PATIENCE / 2:
            # Wedged. Any move beats staying; failing that, it turns one way for long enough to find one.
            turns = ahead.commands[0, :, 1] * (-1) ** (at.scene.stalled // PATIENCE) / self.task.limits[1]
            values = np.where(ahead.stays[0], values.min() - 2 + turns, values)
        return values

    def _model_for(self, at: Situation) -> Model:
        stuck_for = self._delay_in_passing(at) - STUCK
        if stuck_for <= 0 or self.task.fixed_speed:
            return self.model
        # Backing up never looks good one hold ahead, so it gets a turn of its own: 2 s in every 8.
        return self.model.for_escape(backward=at.scene.sees_behind and stuck_for % 8 < 2)

    def _heed(self, at: Situation) -> float:
        """How much preferences count. Where the only way on offends, the robot takes it after a while."""
        return float(0.5 ** max(0.0, self._delay_in_passing(at) - PATIENCE))

    def _delay_in_passing(self, at: Situation) -> float:
        """How much longer the robot has been hereabouts than driving through would take, in seconds."""
        has_somewhere_to_be = self.task.goal or self.task.success
        return at.scene.lingered - NEARBY / self.task.limits[0] if has_somewhere_to_be else 0.0


def fit(
    task: Task,
    settings: Settings,
    episodes: Sequence[Episode],
    previous: Policy | None,
    rng: np.random.Generator,
) -> Lookahead:
    known = previous.judged if isinstance(previous, Lookahead) else {}
    judged = judged_steps(task, episodes, known, settings.memory)
    model = _model(
        task, fit_response(task.robot, episodes), fit_preferences(task, list(judged.values()), rng)
    )
    rehearsal = rehearse(model, episodes, rng)
    readiness = of_scenes(task, episodes)
    whim = draw_whim(task, settings, episodes, rng)
    return Lookahead(model, readiness, *_solve(model, rehearsal), judged, whim)


def restore(task: Task, settings: Settings, arrays: Mapping[str, Array], readiness: Readiness) -> Lookahead:
    a, b, c, d, lag, delay = arrays["response"].tolist()
    names = [part.name for part in fields(Preferences)]
    preferences = Preferences(*(arrays[name] for name in names)) if names[0] in arrays else None
    model = _model(task, Response(((a, b), (c, d)), lag, delay), preferences)
    return Lookahead(model, readiness, arrays["states"], arrays["values"])


def _model(task: Task, response: Response, preferences: Preferences | None) -> Model:
    return Model(preferences.bend_route(task) if preferences else task, response, preferences)


def _value_store(task: Task) -> Hedger:
    # Regression weights can be negative. Where the robot may stand still, they build peaks to dither on.
    return Hedger(NEIGHBOURS, WIDTH, task.scales, task.angles, regress=task.fixed_speed)


def _solve(model: Model, rehearsal: Rehearsal) -> tuple[Array, Array]:
    """The states to store, and both values of each. A mirror image shares the values of its state."""
    task, states, count = model.task, rehearsal.states, len(rehearsal.states)
    if task.symmetric and model.preferences is None:  # a person's wishes may well be one-sided
        states = np.vstack([states, states * task.mirror])
    values, goes_on = np.zeros((count, 2)), rehearsal.discounts > 0
    if goes_on.any():
        store = _value_store(task).fit(states, np.zeros(len(states)))
        index, _, shares = store.explain(rehearsal.next_states[goes_on])
        weights = weight_matrix(shares, index % count, count)
        values[:, 0] = _iterate(weights, rehearsal.returns, rehearsal.discounts)
        if rehearsal.felt.any():
            with_felt = _iterate(weights, rehearsal.returns + rehearsal.felt, rehearsal.discounts)
            values[:, 1] = with_felt - values[:, 0]
    return states, np.resize(values, (len(states), 2))


def _iterate(weights: csr_matrix, returns: Array, discounts: Array) -> Array:
    """Value iteration. Neighbours and weights were found once, so each sweep is one sparse product."""
    values, goes_on = np.zeros(len(returns)), discounts > 0
    neighbours = weights.indices.reshape(weights.shape[0], -1)
    pair = np.cumsum(goes_on).reshape(goes_on.shape) - 1
    rows, later = np.arange(len(values)), np.zeros(goes_on.shape)
    for _ in range(MOST_SWEEPS):
        later[goes_on] = weights @ values
        best = (returns + discounts * later).argmax(axis=1)
        # A regression may overshoot all its neighbours, and the maximum would feed on that for ever.
        around = values[neighbours[pair[rows, best]]]
        reached = np.clip(later[rows, best], around.min(axis=1, initial=0), around.max(axis=1, initial=0))
        swept = returns[rows, best] + discounts[rows, best] * reached
        settled = np.abs(swept - values).max() <= 1e-4 * np.abs(swept).max()
        values = swept
        if settled:
            break
    return values
