"""The agent that people teach."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from colbag import storage
from colbag.errors import ColbagError
from colbag.method import Method
from colbag.numeric import Floats
from colbag.teaching import kernels, model
from colbag.teaching.episodes import MAX_EPISODE_STEPS, Env, Episode, Teacher
from colbag.teaching.habits import Habits
from colbag.teaching.learner import KernelLearner
from colbag.teaching.model import Model
from colbag.teaching.sessions import SessionReader, SessionWriter
from colbag.teaching.spaces import (
    BoxActions,
    DiscreteActions,
    DiscreteSpace,
    Spaces,
    as_reward,
)

UNSURE_ABOVE = 0.5
_DRAWS_PER_BLOCK = 1024


class _Noise:
    """Standard normal vectors. The seed and the number drawn so far are its whole state."""

    def __init__(self, seed: int, size: int, draws: int = 0) -> None:
        self.seed, self.draws = seed, draws
        self._size = size
        self._block: Floats | None = None

    def draw(self) -> Floats:
        block, row = divmod(self.draws, _DRAWS_PER_BLOCK)
        if row == 0 or self._block is None:
            rng = np.random.default_rng([self.seed, block])
            self._block = rng.standard_normal((_DRAWS_PER_BLOCK, self._size))
        self.draws += 1
        noise: Floats = self._block[row]
        return noise


class _Load:
    """Makes ``load`` build an agent when called on the class, and refill one when called on it."""

    def __get__(
        self, agent: "SupervisedActorCritic | None", kind: "type[SupervisedActorCritic]"
    ) -> "Callable[..., SupervisedActorCritic]":
        def load(path: Path | str, env: Env | None = None) -> "SupervisedActorCritic":
            """Read what ``save`` wrote. It must fit the spaces of ``env`` and of this agent."""
            stored = storage.load(Path(path), Model)
            if agent is None:
                return kind.from_model(stored, env, source=path)
            if env is not None:
                stored.spaces.require(Spaces.of(env.observation_space, env.action_space), path)
            agent.adopt(stored, source=path)
            agent.env = agent.env if env is None else env
            return agent

        return load


class SupervisedActorCritic:
    """Learns online, within a kernel budget, from a teacher's actions and from rewards.

    Give it an environment and call ``learn``, or only the two spaces and call ``step`` and
    ``finish`` from a loop of your own. A call that raises ColbagError has changed nothing.
    """

    def __init__(
        self,
        env: Env | None = None,
        budget: int = 200,
        seed: int = 0,
        method: Method = "default",
        *,
        observation_space: gymnasium.Space[Any] | None = None,
        action_space: gymnasium.Space[Any] | None = None,
        settings: Mapping[str, float] | None = None,
    ) -> None:
        if env is not None and observation_space is None and action_space is None:
            observation_space, action_space = env.observation_space, env.action_space
        elif env is not None or observation_space is None or action_space is None:
            raise ColbagError("an agent needs an env, or else observation_space and action_space")
        if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**63):
            raise ColbagError(f"the seed must be a whole number from 0 up, not {seed!r}")
        self.env = env
        self.observation_space, self.action_space = observation_space, action_space
        self.spaces = Spaces.of(observation_space, action_space)
        self._inputs = len(self.spaces.observation.low)
        self._flatten = self.spaces.flatten
        self._actions: DiscreteActions | BoxActions
        if isinstance(self.spaces.action, DiscreteSpace):
            self._actions = DiscreteActions(self.spaces.action)
        else:
            assert isinstance(action_space, gymnasium.spaces.Box)
            self._actions = BoxActions(action_space)
        self.learner: KernelLearner = model.new_learner(
            method, self._inputs, self._actions, budget, dict(settings or {}), int(seed), "agent"
        )
        self._members = [(1.0, self.learner)]
        self._noise = _Noise(int(seed), self._actions.size)
        self._env_is_seeded = False

    @property
    def method(self) -> Method:
        return model.method_of(self.learner)

    @property
    def budget(self) -> int:
        return int(self.learner.actor.shape[1])

    @property
    def kernels(self) -> int:
        """The number of kernels that the actor uses."""
        return kernels.count(self.learner.actor)

    @property
    def steps(self) -> int:
        """The number of steps taken while learning."""
        return int(self.learner.totals[0])

    @property
    def habits(self) -> Habits:
        """The teacher's delay in steps and reliability, as last estimated between episodes."""
        return self.learner.habits

    def change_teacher(self) -> None:
        """Keep what was learned, and estimate the habits of whoever teaches next afresh."""
        self.learner.change_teacher()

    def __call__(self, observation: Any) -> Any:
        """Return the best action, so that an agent can serve as a policy or as a teacher."""
        return self._actions.decode(self.outputs(observation))

    def outputs(self, observation: Any) -> Floats:
        """Return π(s): a score for each discrete action, or a Box action scaled to [-1, 1]."""
        state = self._flatten(observation)
        if len(self._members) == 1:
            return self.learner.policy(state)
        mixed: Floats = np.add.reduce([share * one.policy(state) for share, one in self._members])
        return mixed  # eq. 12

    def all_outputs(self, states: Floats) -> Floats:
        """Return ``outputs`` for each row of an array that is known to be sound."""
        mixed: Floats = np.add.reduce(
            [share * one.policies(states) for share, one in self._members]
        )
        return mixed

    def predict(
        self,
        observation: Any,
        state: None = None,
        episode_start: object = None,
        deterministic: bool = True,
    ) -> tuple[Any, None]:
        """Return ``(action, None)`` as Stable-Baselines3 does, for one observation or a batch."""
        if self._is_batch(observation):
            states = [self._flatten(one) for one in observation]
            rows = self.all_outputs(np.reshape(states, (-1, self._inputs)))
            return np.array([self._decide(outputs, deterministic) for outputs in rows]), None
        return self._decide(self.outputs(observation), deterministic), None

    def _is_batch(self, observation: Any) -> bool:
        """Tuples and Dicts come one at a time."""
        dimensions = self.observation_space.shape
        is_array = isinstance(observation, np.ndarray | list) and dimensions is not None
        return is_array and _depth(observation) > len(dimensions or ())

    def _decide(self, outputs: Floats, deterministic: bool) -> Any:
        if not deterministic:
            outputs += self.learner.exploration * self._noise.draw()
        return self._actions.decode(outputs)

    def doubt(self, observation: Any) -> float:
        """Return how much a teacher is needed here, from 0 to 1."""
        return self.learner.doubt(self._flatten(observation))

    def unsure(self, observation: Any) -> bool:
        """Tell whether this is unlike anything learned, or a failure has mostly followed it."""
        return self.doubt(observation) > UNSURE_ABOVE

    def step(
        self, observation: Any, guidance: Any = None, reward: float = 0.0, carried_out: Any = None
    ) -> Any:
        """Learn, and return the action to take: ``guidance`` if a teacher gives one.

        ``reward`` and ``carried_out`` belong to the previous step's action, and are ignored at the
        start of an episode. Give ``carried_out`` if what was in force differed from that action.
        """
        return self._step(self._flatten(observation), guidance, reward, carried_out)

    def _step(self, state: Floats, guidance: Any, reward: float, carried_out: Any) -> Any:
        actions = self._actions
        action = self.learner.step(
            state,
            actions.encode(guidance),
            as_reward(reward),
            actions.encode(carried_out),
            self._noise.draw(),
        )
        return actions.decode(action)

    def finish(
        self,
        observation: Any,
        reward: float,
        terminated: bool,
        carried_out: Any = None,
        success: bool | None = None,
    ) -> None:
        """End an episode with the outcome of its last action. A time limit is not ``terminated``.

        ``success`` tells a goal from a failure. Without it, the rewards decide.
        """
        self.learner.finish(
            self._flatten(observation),
            as_reward(reward),
            self._actions.encode(carried_out),
            bool(terminated),
            success,
        )

    def interrupt(self) -> None:
        """End an episode without an outcome, as after a pause or lost frames. Nobody is blamed."""
        self.learner.interrupt()

    def learn(
        self,
        episodes: int,
        teacher: Teacher | None = None,
        *,
        only_when_unsure: bool = False,
        max_steps: int = MAX_EPISODE_STEPS,
        recorder: SessionWriter | None = None,
    ) -> list[Episode]:
        """Play and learn for some episodes, each of at most ``max_steps`` steps."""
        if self.env is None:
            raise ColbagError("this agent has no env to learn in; set agent.env, or call step()")
        self.spaces.require(Spaces.of(self.env.observation_space, self.env.action_space), "agent")
        for name, value, least in (("episodes", episodes, 0), ("max_steps", max_steps, 1)):
            if not (isinstance(value, int | np.integer) and value >= least):
                raise ColbagError(f"{name} must be a whole number from {least} up, not {value!r}")

        def ask(observation: Any) -> Any:
            if teacher is None or (only_when_unsure and not self.unsure(observation)):
                return None
            return teacher(observation)

        self.interrupt()
        try:
            return [self._episode(self.env, ask, max_steps, recorder) for _ in range(episodes)]
        finally:
            self.interrupt()

    def _episode(
        self, env: Env, teacher: Teacher, max_steps: int, recorder: SessionWriter | None
    ) -> Episode:
        seed = None
        if not self._env_is_seeded:
            # Not the agent's seed itself: small seeds stay free for evaluation on unseen episodes.
            seed = int(np.random.default_rng([self._noise.seed, self.steps, 1]).integers(2**62))
            self._env_is_seeded = True
        observation, _ = env.reset(seed=seed)
        reward: Any = 0.0
        total, steps, taught_steps, carried_out = 0.0, 0, 0, None
        while True:
            guidance = teacher(observation)
            action = self.step(observation, guidance, reward, carried_out)
            following, reward, terminated, truncated, info = env.step(action)
            carried_out = info.get("carried_out")
            taught = guidance is not None
            total, steps, taught_steps = total + as_reward(reward), steps + 1, taught_steps + taught
            truncated = truncated or steps == max_steps
            if recorder is not None:
                done = action if carried_out is None else carried_out
                recorder.write(observation, done, taught, reward, terminated, truncated)
            observation = following
            if terminated or truncated:
                self.finish(observation, reward, terminated, carried_out, info.get("is_success"))
                return Episode(total, steps, taught_steps)

    def replay(self, path: Path | str) -> None:
        """Learn from a recorded session. A damaged one is refused before anything is learned."""
        session = SessionReader(path)
        session.header.spaces.require(self.spaces, path)
        for _ in session:
            pass
        self.interrupt()
        reward, done = 0.0, None
        for step in session:
            state = np.array(step.observation)
            self._step(state, step.action if step.taught else None, reward, done)
            reward, done = step.reward, step.action
            if step.terminated or step.truncated:
                self.learner.finish(
                    state, reward, self._actions.encode(done), step.terminated, None
                )
        self.interrupt()

    def to_model(self) -> Model:
        """Return a copy of what the agent knows. ``storage.encode`` makes JSON of it."""
        members = [model.pack(learner, share) for share, learner in self._members]
        return Model(self.spaces, self._noise.seed, self._noise.draws, members)

    def adopt(self, stored: Model, source: object = "model") -> None:
        """Replace all that this agent knows. Errors name ``source``."""
        stored.spaces.require(self.spaces, source)
        self._members = [
            (member.share, model.unpack(member, self._inputs, self._actions, stored.seed, source))
            for member in stored.members
        ]
        self.learner = self._members[0][1]
        self._noise = _Noise(stored.seed, self._actions.size, stored.draws)

    @classmethod
    def from_model(
        cls, stored: Model, env: Env | None = None, source: object = "model"
    ) -> "SupervisedActorCritic":
        """Build an agent from ``to_model``'s result, which must fit ``env`` if one is given."""
        if env is None:
            agent = cls(
                observation_space=stored.spaces.observed.to_gymnasium(),
                action_space=stored.spaces.action.to_gymnasium(),
            )
        else:
            agent = cls(env)
        agent.adopt(stored, source)
        return agent

    def save(self, path: Path | str) -> None:
        """Write the agent as JSON, atomically."""
        storage.save(Path(path), self.to_model())

    load = _Load()


def _depth(values: Any) -> int:
    """Return how deeply numbers are nested, without converting what may be ragged."""
    if isinstance(values, np.ndarray):
        return values.ndim
    return 1 + (_depth(values[0]) if values else 0) if isinstance(values, list | tuple) else 0
