"""What an agent asks of a learning method. States and actions arrive as checked vectors."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from colbag.numeric import Floats
from colbag.settings import Settings
from colbag.teaching import kernels
from colbag.teaching.habits import Habits


class Shape(NamedTuple):
    """The kernels lie in a space of ``features`` numbers, which are made of the ``inputs``."""

    inputs: int
    features: int
    outputs: int
    discrete: bool
    budget: int


class KernelLearner(ABC):
    """An actor and a critic, each a kernel table, and the scales of their inputs."""

    SETTINGS: ClassVar[type[Settings]]
    TOTALS: ClassVar[int]
    MOST_FEATURES: ClassVar[int]

    def __init__(self, inputs: int, actor: Floats, critic: Floats, settings: Settings) -> None:
        self.actor, self.critic, self.settings = actor, critic, settings
        self.scales = kernels.new_scales(inputs)
        self.totals = np.zeros(self.TOTALS)
        """Running statistics, none negative but the second. The first counts the states seen."""
        self._record = kernels.as_record(settings)
        self.exploration = float(self._record["exploration"][0])

    @property
    def habits(self) -> Habits:
        """The present teacher's delay and reliability, as far as the method estimates them."""
        return Habits()

    def change_teacher(self) -> None:
        """Close the episode, and judge the steps to come apart from those so far."""
        self.interrupt()

    def extras(self) -> dict[str, Floats]:
        """Return what else the method stores, in the order in which it is to be filled again."""
        return {}

    def resume(self, has_extras: bool) -> bool:
        """Go on from arrays that were just filled. Return whether they are sound."""
        return True

    @abstractmethod
    def policy(self, state: Floats) -> Floats:
        """Return π(s)."""

    def policies(self, states: Floats) -> Floats:
        """Return π(s) for each row."""
        return np.array([self.policy(state) for state in states])

    @abstractmethod
    def doubt(self, state: Floats) -> float:
        """Return how much a teacher is needed here, from 0 to 1."""

    @abstractmethod
    def step(
        self, state: Floats, guidance: Floats, reward: float, carried_out: Floats, noise: Floats
    ) -> Floats:
        """Learn from the previous action's outcome, and return the next action.

        ``guidance`` and ``carried_out`` may be empty. ``noise`` is standard normal.
        """

    @abstractmethod
    def finish(
        self,
        state: Floats,
        reward: float,
        carried_out: Floats,
        terminated: bool,
        success: bool | None,
    ) -> None:
        """Learn from the outcome of an episode's last action."""

    @abstractmethod
    def interrupt(self) -> None:
        """Close an episode whose last action has no known outcome."""
