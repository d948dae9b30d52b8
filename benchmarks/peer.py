"""The peer: Stable-Baselines3's SAC on `TaskEnv`, with the demonstrations in its buffer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.logger import Logger

from benchmarks.race_rules import Entrant
from benchmarks.rivals import Reflex
from smart_rl.experiments.gym import TaskEnv
from smart_rl.experiments.trials import Arena, Stream
from smart_rl.learning.transitions import Transitions, replay
from smart_rl.robot.geometry import Array


@dataclass(frozen=True)
class Tuning:
    demos: int = 3
    width: int = 64  # of each of two hidden layers
    rate: float = 2e-3
    discount: float = 0.97
    updates: int = 1  # for each step, shown or practised
    scale: float = 0.5  # on the observations, which are already in the task's scales
    entropy: float = 0.01  # the first temperature, as a share of the reward for success; SAC then adapts it
    target: float = -1.0  # the entropy that it aims for, for each action
    returns: int = 5  # steps of real reward in each target
    tau: float = 0.02
    batch: int = 128


class Peer:
    def __init__(self, arena: Arena, tuning: Tuning) -> None:
        torch.set_num_threads(1)
        torch.distributions.Distribution.set_default_validate_args(False)
        self.arena, self.tuning = arena, tuning
        self.env = TaskEnv(arena.task.name)
        self.model = SAC(
            "MlpPolicy",
            self.env,
            learning_rate=tuning.rate,
            buffer_size=200_000,
            tau=tuning.tau,
            gamma=tuning.discount,
            n_steps=tuning.returns,
            ent_coef=f"auto_{tuning.entropy * arena.task.rewards.success}",
            target_entropy=tuning.target * self.env.action_space.shape[0],
            policy_kwargs={"net_arch": [tuning.width] * 2, "optimizer_kwargs": {"fused": True}},
            seed=arena.seed,
            device="cpu",
        )
        self.model.set_logger(Logger(None, []))

    def episodes(self) -> Entrant:
        arena, env = self.arena, self.env
        policy = Reflex(arena.task, self._greedy)
        env.reset(seed=arena.seed)
        for number in range(self.tuning.demos):
            trial = arena.run(Stream.TRAINING, number, "sloppy")
            steps = replay(arena.task, trial.episode)
            self._store(steps)
            self._store(steps.mirrored(arena.task))
            if number:
                env.reset()  # so that practice meets the episodes that our learners practise on
            if number < self.tuning.demos - 1:
                yield trial, None
        self._train(self.model.replay_buffer.size() // 2)
        while True:
            yield trial, lambda: policy
            yield from ((steps, lambda: policy) for steps in self._practise())
            trial = env.trial
            # Our learners mirror their experience, so the peer's is mirrored too.
            self._store(replay(arena.task, trial.episode).mirrored(arena.task))

    def _practise(self) -> Iterator[int]:
        """It learns at every step, so it may be checked in mid-episode. Yields the steps so far."""
        seen = self.env.reset()[0]
        for steps in count(1):
            action = self.model.predict(seen * self.tuning.scale)[0]
            following, reward, ended, cut, _ = self.env.step(action)
            self._add(seen, following, action, reward, ended, cut)
            self._train(1)
            if ended or cut:
                return
            seen = following
            yield steps

    def _store(self, steps: Transitions) -> None:
        seen, following = map(self.env.observations_of, (steps.states, steps.next_states))
        cut = (np.arange(len(steps)) == len(steps) - 1) & ~steps.terminal
        actions = self.env.actions_of(steps.actions)
        for row in zip(seen, following, actions, steps.rewards, steps.terminal, cut, strict=True):
            self._add(*row)

    def _add(self, seen: Array, following: Array, action: Array, reward: float, ended: Any, cut: Any) -> None:
        scale, info = self.tuning.scale, {"TimeLimit.truncated": cut}
        self.model.replay_buffer.add(seen * scale, following * scale, action, reward, ended or cut, [info])

    def _train(self, steps: int) -> None:
        self.model.train(steps * self.tuning.updates, self.tuning.batch)

    def _greedy(self, states: Array) -> Array:
        seen = torch.as_tensor(self.env.observations_of(states) * self.tuning.scale)
        with torch.no_grad():
            action = self.model.actor(seen, deterministic=True).numpy()
        grid = self.arena.task.action_grid
        return grid.min(axis=0) + (action + 1) / 2 * np.ptp(grid, axis=0)
