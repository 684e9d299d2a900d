"""One-step Q-learning with softmax choice: eq. 4 and 5 of "From Automation To Autonomy"."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from colbag import storage
from colbag.autonomy.settings import TUNED, LearnerSettings
from colbag.errors import ColbagError
from colbag.method import Method
from colbag.numeric import Floats, Ints

# Each family of like actions starts as if three trials had earned this; rewards lie in [-1, 1].
_HOPE, _HOPEFUL_TRIALS = 0.5, 3
_KINSHIP = 8
_MEDIOCRE = 0.35  # kin may mislead, so an untried action is never passed over for one this poor
_MAX_VISITS = 2**53


class QTable(storage.Document):
    """A learner's table, as it is stored and published."""

    FORMAT = "colbag Q-table"

    method: Method
    states: list[str]
    actions: list[str]
    values: list[list[float]]
    visits: list[list[int]]

    def __post_init__(self) -> None:
        for table in (self.values, self.visits):
            if [len(row) for row in table] != [len(self.actions)] * len(self.states):
                raise ValueError("its tables do not fit its states and actions")
        if any(not 0 <= count < _MAX_VISITS for row in self.visits for count in row):
            raise ValueError("it has an impossible count of visits")


class QLearner:
    """``kin`` numbers the state-action pairs that are alike, negative where they are opposite.

    ``default`` lets the mean reward of a pair's kin count as eight trials of its own, which its
    own trials come to outweigh. ``paper`` ignores it.
    """

    def __init__(
        self, states: Sequence[str], actions: Sequence[str], kin: Ints, settings: LearnerSettings
    ) -> None:
        self.states, self.actions, self.method = list(states), list(actions), settings.method
        self.values = np.zeros(kin.shape)
        self.visits = np.zeros(kin.shape, np.int64)
        self.learning = True
        self.former_names: dict[str, str] = {}
        """Other names under which a stored table may hold the states."""
        self._rate = settings.learning_rate or TUNED[self.method][0]
        self._temperature = settings.temperature or TUNED[self.method][1]
        self._family, self._sign = np.abs(kin), np.sign(kin)
        self._random = np.random.default_rng(settings.seed)
        self._pool()

    def drop_symmetries(self) -> None:
        """Let every state and action learn from its own trials alone."""
        self._family = np.arange(self.values.size).reshape(self.values.shape)
        self._sign = np.ones_like(self._sign)
        self._pool()

    def _pool(self) -> None:
        family = self._family.ravel()
        self._family_visits = np.bincount(family, self.visits.ravel())
        self._family_total = np.bincount(family, (self._sign * self.values * self.visits).ravel())

    def estimates(self, state: int) -> Floats:
        """Return what each action is thought to be worth."""
        if self.method == "paper":
            return np.array(self.values[state])
        family, visits = self._family[state], self.visits[state]
        total = self._sign[state] * self._family_total[family] + _HOPE * _HOPEFUL_TRIALS
        borrowed = total / (self._family_visits[family] + _HOPEFUL_TRIALS)
        worth = (visits * self.values[state] + _KINSHIP * borrowed) / (visits + _KINSHIP)
        untried = (visits == 0) & self.learning
        return np.asarray(np.where(untried, np.maximum(worth, _MEDIOCRE), worth))

    def probabilities(self, state: int) -> Floats:
        """Return the probability of each action (eq. 5)."""
        worth = self.estimates(state)
        odds = np.exp((worth - worth.max()) / self._temperature)
        return np.asarray(odds / odds.sum())

    def choose(self, state: int) -> tuple[int, float]:
        """Draw an action, and return it with its probability."""
        chances = self.probabilities(state)
        action = int(chances.cumsum()[:-1].searchsorted(self._random.random(), "right"))
        return action, float(chances[action])

    def update(self, state: int, action: int, reward: float) -> None:
        """Q ← Q + α (r − Q) (eq. 4). ``default`` averages the first trials evenly."""
        if not (self.learning and np.isfinite(reward)):
            return
        self.visits[state, action] += 1
        rate = self._rate
        if self.method == "default":
            rate = max(rate, 1 / self.visits[state, action])
        self.values[state, action] += rate * (reward - self.values[state, action])
        self._pool()

    def table(self) -> QTable:
        return QTable(
            self.method, self.states, self.actions, self.values.tolist(), self.visits.tolist()
        )

    def resume(self, path: Path) -> None:
        """Go on from a stored table."""
        self.restore(storage.load(path, QTable), path)

    def restore(self, table: QTable, source: object = "Q-table") -> None:
        if table.method != self.method:
            raise ColbagError(f"{source}: learned by method {table.method}, not {self.method}")
        states = [self.former_names.get(state, state) for state in table.states]
        if (states, table.actions) != (self.states, self.actions):
            odd = sorted({*states, *table.actions} ^ {*self.states, *self.actions})
            raise ColbagError(
                f"{source}: made for another robot or learner: "
                + (f"only one of them has `{odd[0]}`" if odd else "its states are in another order")
            )
        self.values[:], self.visits[:] = table.values, table.visits
        self._pool()
