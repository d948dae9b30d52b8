"""`hedger`: Smart and Kaelbling's model-free Q-learning, swept over the whole memory of real steps.

Neighbouring actions differ in value far less than neighbouring states do, so Q(s, a) = V(s) + A(s, a).
HEDGER holds V. A step's advantage is its surprise, r + gamma V(s') - V(s), and the steps taken near a state
say what to do there (advantage.py). Who drove a step makes no difference: that is all that phase 1 needs.

It is solved twice: soberly, to drive by, and hopefully, to practise by. Sober practice would never learn how
near it may pass, and hopeful driving passes too near.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from smart_rl.learning import published
from smart_rl.learning.advantage import Neighbours
from smart_rl.learning.exploration import allowed, draw_waves, draw_whim, explored
from smart_rl.learning.hedger import Hedger, weight_matrix
from smart_rl.learning.memory import Memory, following, remember
from smart_rl.learning.policy import Choice, Policy, Readiness
from smart_rl.learning.preferences import expected_feedback
from smart_rl.learning.readiness import of_steps
from smart_rl.learning.transitions import Transitions
from smart_rl.robot.episode import Episode
from smart_rl.robot.geometry import Array, Velocity
from smart_rl.settings import Settings
from smart_rl.tasks.scene import Situation
from smart_rl.tasks.task import Task

NEIGHBOURS = 40
WIDTH = 0.33  # of the kernel, in the task's scales
GAIN = 0.6  # share of the best action's gain in a backup; the full maximum feeds on noise
LATE = 0.7  # weight of the next step's surprise in an action's advantage, since the body lags
DOUBT = 0.25  # extra steps charged at first for a step into a place as little visited as the median
DOUBT_HALVED = 700  # steps in memory by which that has halved
SWEEPS = 30
_STORED = ("waves", "states", "actions", "values", "advantages", "hopes")


@dataclass(frozen=True)
class Outlook:
    belief: float  # share of a worse backup that is believed, so that one slip does not taint a good state
    fear: float  # negative values are stored shrunk by this, so that a cliff does not swamp a slope

    def shrunk(self, values: Array) -> Array:
        return np.maximum(values, self.fear * values)

    def unshrunk(self, values: Array) -> Array:
        return np.minimum(values, values / self.fear)


SOBER, HOPEFUL = Outlook(belief=0.55, fear=0.3), Outlook(belief=0.2, fear=0.03)


@dataclass(frozen=True)
class QPolicy:
    task: Task
    readiness: Readiness
    waves: Array  # of exploration
    states: Array  # (n, features)
    actions: Array  # (n, 1 or 2)
    values: Array  # (n,), shrunk
    advantages: Array  # (n,)
    hopes: Array  # (n,), the advantages by the hopeful solution
    memory: Memory | None = field(default=None, repr=False)
    whim: int | None = None  # an action to try throughout the next practice episode

    @cached_property
    def _store(self) -> Hedger:
        return _value_store(self.task, self.states, self.values)

    def value(self, states: Array) -> Array:
        return SOBER.unshrunk(self._store.predict(states)) if len(self.states) else np.zeros(len(states))

    def act(self, at: Situation, last: Velocity, rng: np.random.Generator | None) -> Choice:
        task, state, grid = self.task, self.task.state(at), self.task.action_grid
        action, support = grid.mean(axis=0, keepdims=True), np.zeros(len(grid))
        if len(self.states) and np.isfinite(state).all():
            near = Neighbours.of(*self._store.neighbors(state), self.actions).favouring(self.values)
            action, support = near.vote(self.advantages, grid)
            if rng is not None and self.waves.any():
                _, action = near.uphill(self.hopes)
        if rng is not None and self.whim is not None:
            action = grid[None, self.whim]
        action = explored(task, at, allowed(task, action), self.waves, rng)
        commands = task.commands(at, np.vstack([action, grid]))[0]
        return Choice(Velocity(*commands[0].tolist()), commands[1:], support)

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _STORED}


def fit(
    task: Task,
    settings: Settings,
    episodes: Sequence[Episode],
    previous: Policy | None,
    rng: np.random.Generator,
) -> Policy:
    if settings.update == "published":
        return published.fit(task, settings, episodes, previous, rng)
    earlier = previous.memory if isinstance(previous, QPolicy) else None
    memory = remember(task, episodes, earlier, settings.memory)
    readiness, waves = of_steps(task, memory.steps), draw_waves(task, settings, episodes, rng)
    whim = draw_whim(task, settings, episodes, rng)
    return QPolicy(task, readiness, waves, *sweep(task, memory.steps), memory, whim)


def restore(task: Task, settings: Settings, arrays: Mapping[str, Array], readiness: Readiness) -> Policy:
    if settings.update == "published":
        return published.restore(task, settings, arrays, readiness)
    return QPolicy(task, readiness, memory=None, whim=None, **{name: arrays[name] for name in _STORED})


def sweep(task: Task, steps: Transitions) -> tuple[Array, Array, Array, Array, Array]:
    """Back up every step, over and over. Gives a `QPolicy`'s arrays, from `states` to `hopes`."""
    count, states, actions = len(steps), steps.states, steps.actions
    if not count:
        return states, actions, steps.rewards, steps.rewards, steps.rewards
    rewards = steps.rewards + expected_feedback(task, steps)
    discounts = task.discount**steps.paces * ~steps.terminal
    if task.symmetric and not steps.feedback.any():
        states = np.vstack([states, states * task.mirror])
        actions = np.vstack([actions, task.mirror_actions(actions)])

    # Neighbours and weights are found once. A mirror image shares the value of its step.
    places, after = following(steps)
    index, distance, weights = _value_store(task, states, np.zeros(len(states))).explain(places)
    interpolate = weight_matrix(weights, index % count, count)
    near = Neighbours.of(index[:count], distance[:count], actions, count)
    sparseness = np.minimum(distance[after, -1] / max(np.median(distance[:, -1]), 1e-9), 5)
    doubts = 1 - task.discount ** (DOUBT / (1 + (count / DOUBT_HALVED) ** 2) * sparseness**2 * steps.paces)
    returns, bounds = _returns(rewards, discounts, after), _bounds(task, rewards, steps.terminal)

    def solve(outlook: Outlook) -> tuple[Array, Array]:
        values, (lowest, highest) = outlook.shrunk(returns), outlook.shrunk(bounds)
        for _ in range(SWEEPS):
            # A plane cuts across a curve by more than a good action gains, so its own error is fitted too.
            flat = interpolate @ values
            estimates = np.clip(flat + interpolate @ (values - flat[:count]), lowest, highest)
            here, later = estimates[:count], outlook.unshrunk(estimates[after])
            backups = outlook.shrunk(rewards + discounts * (later - doubts * np.abs(later)))
            surprises = (backups - here) / steps.paces
            slope, best = near.uphill(surprises)
            gains = (slope * (allowed(task, best) - steps.actions)).sum(axis=1) * steps.paces
            change = backups + GAIN * gains - here
            values = np.where(steps.terminal, backups, here + np.maximum(change, outlook.belief * change))
            values = values.clip(lowest, highest)
        return values, surprises + LATE * (after < count) * np.roll(surprises, -1)

    (values, advantages), (_, hopes) = solve(SOBER), solve(HOPEFUL)
    values, advantages, hopes = (np.resize(column, len(states)) for column in (values, advantages, hopes))
    return states, actions, values, advantages, hopes


def _returns(rewards: Array, discounts: Array, after: Array) -> Array:
    """What each step went on to earn: replayed last step first, a reward reaches the start in one pass."""
    returns = np.zeros(after.max() + 1)
    for row in reversed(range(len(rewards))):
        returns[row] = rewards[row] + discounts[row] * returns[after[row]]
    return returns[: len(rewards)]


def _bounds(task: Task, rewards: Array, ends: Array) -> Array:
    """The least and the most that any run of the rewards seen could be worth."""
    last, running = np.append(rewards[ends], 0), np.append(rewards[~ends], 0) / (1 - task.discount)
    return np.array([last.min() + running.min(), last.max() + running.max()])


def _value_store(task: Task, states: Array, values: Array) -> Hedger:
    return Hedger(NEIGHBOURS, WIDTH, task.scales, task.angles).fit(states, values)
