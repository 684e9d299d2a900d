"""The supervised actor-critic of Devanga and Yamauchi (2019): Algorithms 1-3 and eq. 1-10.

The actor has one sigmoid head per output. For discrete actions the first head stays at 1/2, so the
first action is taken unless another's head is above that. docs/teaching.md lists the errata.
"""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from colbag.numeric import Floats, compiled
from colbag.settings import Settings
from colbag.teaching.kernels import (
    WEIGHT,
    copy_into,
    lowest,
    new_table,
    realise,
    squared_distances,
    update_scales,
)
from colbag.teaching.learner import KernelLearner, Shape
from colbag.teaching.spaces import MAX_OBSERVATION_SIZE


class PaperSettings(Settings, frozen=True):
    """The paper gives no values; these are tuned on Dino. Lengths are in standard deviations."""

    kernel_width: Annotated[float, Meta(ge=1e-3, description="σ of eq. 3")] = 0.44
    actor_spacing: Annotated[
        float, Meta(gt=0, description="distance at which the actor adds a kernel")
    ] = 0.7
    critic_spacing: Annotated[
        float, Meta(gt=0, description="distance at which the critic adds a kernel")
    ] = 0.7
    actor_step: Annotated[float, Meta(ge=0, le=100, description="α of eq. 8")] = 0.19
    critic_step: Annotated[float, Meta(ge=0, le=1, description="β of eq. 10")] = 0.05
    discount: Annotated[float, Meta(ge=0, le=1, description="γ of eq. 1")] = 0.95
    trace_decay: Annotated[float, Meta(ge=0, le=1, description="λ of the critic's trace")] = 0.5
    exploration: Annotated[float, Meta(ge=0, le=2, description="σ of eq. 4")] = 0.05
    usage_decay: Annotated[float, Meta(ge=0, lt=1, description="ε of eq. 6")] = 0.0013
    clip: Annotated[
        float, Meta(ge=1e-9, lt=0.5, description="how far from 0 and 1 the sigmoid is inverted")
    ] = 0.23


# In these tables WEIGHT holds eq. 6's C_j. The critic's outputs are its weight and its trace e.
_LEAST_USAGE = 1e-300  # a kernel in use must keep some weight
_MAX_TD_ERROR = 1e15  # eq. 10 can diverge, and the weights must stay finite


@compiled
def _place(table: Floats, column: int, state: Floats, outputs: Floats, weight: float) -> None:
    """Put a new kernel into a column."""
    for i in range(len(state)):
        table[i, column] = state[i]
    for i in range(len(outputs)):
        table[len(state) + i, column] = outputs[i]
    table[WEIGHT, column] = weight


@compiled
def _activations(distances: Floats, width: float) -> Floats:
    """Eq. 3."""
    activations = np.zeros(len(distances))
    for j in range(len(distances)):
        exponent = distances[j] / (2 * width**2)
        if exponent < 40:  # beyond, a kernel adds less than rounding does
            activations[j] = math.exp(-exponent)
    return activations


@compiled
def _weighted_sum(table: Floats, row: int, activations: Floats) -> float:
    """Eq. 9, and the argument of eq. 2's sigmoid."""
    total = 0.0
    for j in range(len(activations)):
        total += table[row, j] * activations[j]
    return total


@compiled
def _heads(actor: Floats, inputs: int, activations: Floats) -> Floats:
    """Eq. 2."""
    heads = np.empty(len(actor) - inputs - 2)
    for i in range(len(heads)):
        heads[i] = 1 / (1 + math.exp(-_weighted_sum(actor, inputs + i, activations)))
    return heads


@compiled
def _policy(actor: Floats, scales: Floats, state: Floats, width: float) -> Floats:
    return _heads(actor, len(state), _activations(squared_distances(actor, scales, state), width))


@compiled
def _update_actor(
    settings: Any,
    actor: Floats,
    scales: Floats,
    discrete: bool,
    state: Floats,
    taken: Floats,
    explored: Floats,
    taught: bool,
    td_error: float,
) -> None:
    """Algorithm 2. ``taken`` and ``explored`` (a_E) are in the heads' range of 0 to 1."""
    distances = squared_distances(actor, scales, state)
    used, nearest, first = len(distances), lowest(distances), int(discrete)
    for j in range(used):  # eq. 6
        decayed = max((1 - settings.usage_decay) * actor[WEIGHT, j], _LEAST_USAGE)
        actor[WEIGHT, j] = actor[WEIGHT, j] + 1 if j == nearest else decayed
    if used == 0 or distances[nearest] >= settings.actor_spacing**2:
        weights = np.zeros(len(taken))
        for i in range(first, len(taken)):
            target = min(max(taken[i], settings.clip), 1 - settings.clip)
            weights[i] = math.log(target / (1 - target))
        column = used if used < actor.shape[1] else lowest(actor[WEIGHT])  # eq. 7
        _place(actor, column, state, weights, 1.0)
        return
    activations = _activations(distances, settings.kernel_width)
    heads = _heads(actor, len(state), activations)
    for i in range(first, len(heads)):  # eq. 8
        error = taken[i] - heads[i] if taught else td_error * (explored[i] - heads[i])
        change = settings.actor_step * error * heads[i] * (1 - heads[i])
        for j in range(used):
            actor[len(state) + i, j] += change * activations[j]


@compiled
def _update_critic(
    settings: Any, critic: Floats, scales: Floats, state: Floats, target: float
) -> float:
    """Algorithm 3. ``target`` is r + γV(s′). Return δ."""
    row = len(state)
    distances = squared_distances(critic, scales, state)
    activations = _activations(distances, settings.kernel_width)
    td_error = target - _weighted_sum(critic, row, activations)  # eq. 1
    td_error = min(max(td_error, -_MAX_TD_ERROR), _MAX_TD_ERROR)
    used = len(distances)
    for j in range(used):
        critic[row + 1, j] *= settings.discount * settings.trace_decay
        critic[row + 1, j] += activations[j]
    far = used == 0 or distances[lowest(distances)] >= settings.critic_spacing**2
    if far and used < critic.shape[1]:
        outputs = np.empty(2)
        outputs[0], outputs[1] = td_error, 1.0
        _place(critic, used, state, outputs, 1.0)
    else:
        for j in range(used):  # eq. 10
            critic[row, j] += settings.critic_step * td_error * critic[row + 1, j]
    return td_error


@compiled
def _learn(
    record: Any,
    actor: Floats,
    critic: Floats,
    scales: Floats,
    last: Floats,
    discrete: bool,
    next_state: Floats,
    reward: float,
    carried_out: Floats,
    terminated: bool,
) -> None:
    """The second half of Algorithm 1's loop. ``last`` holds s, a, a_E and whether a was taught."""
    settings, inputs = record[0], len(next_state)
    outputs = (len(last) - inputs - 1) // 2
    copy_into(last, inputs, carried_out)
    state, taken, explored = (
        last[:inputs],
        last[inputs : inputs + outputs],
        last[inputs + outputs : -1],
    )
    if not discrete:
        for i in range(outputs):
            taken[i] = (taken[i] + 1) / 2
    target = reward
    if not terminated:
        distances = squared_distances(critic, scales, next_state)
        activations = _activations(distances, settings.kernel_width)
        target += settings.discount * _weighted_sum(critic, inputs, activations)
    td_error = _update_critic(settings, critic, scales, state, target)
    _update_actor(settings, actor, scales, discrete, state, taken, explored, last[-1] > 0, td_error)


@compiled
def _act(
    record: Any,
    actor: Floats,
    scales: Floats,
    totals: Floats,
    last: Floats,
    discrete: bool,
    state: Floats,
    guidance: Floats,
    noise: Floats,
    action: Floats,
) -> None:
    """The first half of Algorithm 1's loop."""
    settings, inputs = record[0], len(state)
    totals[0] += 1
    update_scales(scales, state, totals[0])
    if len(guidance):  # eq. 5
        copy_into(action, 0, guidance)
    else:
        explored = _policy(actor, scales, state, settings.kernel_width)
        for i in range(len(action)):
            if i > 0 or not discrete:
                explored[i] += settings.exploration * noise[i]  # eq. 4
            action[i] = explored[i] if discrete else 2 * explored[i] - 1
        realise(action, discrete)
        copy_into(last, inputs + len(action), explored)
    copy_into(last, 0, state)
    copy_into(last, inputs, action)
    last[-1] = len(guidance) > 0


class PaperLearner(KernelLearner):
    """The paper leaves the critic unbounded. Here it stops growing at ten times the budget."""

    SETTINGS = PaperSettings
    TOTALS = 1
    MOST_FEATURES = MAX_OBSERVATION_SIZE
    settings: PaperSettings

    def __init__(self, shape: Shape, settings: PaperSettings, _seed: int = 0) -> None:
        inputs, _, outputs, discrete, budget = shape
        actor, critic = new_table(inputs, outputs, budget), new_table(inputs, 2, 10 * budget)
        super().__init__(inputs, actor, critic, settings)
        self._discrete = discrete
        self._last = np.zeros(inputs + 2 * outputs + 1)
        self._action = np.zeros(outputs)
        self._in_episode = False
        self._parts = (self._record, self.actor, self.critic, self.scales, self._last, discrete)

    def policy(self, state: Floats) -> Floats:
        heads = _policy(self.actor, self.scales, state, self.settings.kernel_width)
        return heads if self._discrete else 2 * heads - 1

    def doubt(self, state: Floats) -> float:
        """Return the state's novelty, which passes 1/2 where Algorithm 2 would add a kernel."""
        distances = squared_distances(self.actor, self.scales, state)
        if not len(distances):
            return 1.0
        return float(distances.min() / (distances.min() + self.settings.actor_spacing**2))

    def step(
        self, state: Floats, guidance: Floats, reward: float, carried_out: Floats, noise: Floats
    ) -> Floats:
        if self._in_episode:
            _learn(*self._parts, state, reward, carried_out, False)
        else:
            self.critic[len(state) + 1] = 0.0  # e = 0
            self._in_episode = True
        parts = (self._record, self.actor, self.scales, self.totals, self._last, self._discrete)
        _act(*parts, state, guidance, noise, self._action)
        return self._action

    def finish(
        self,
        state: Floats,
        reward: float,
        carried_out: Floats,
        terminated: bool,
        success: bool | None,
    ) -> None:
        if self._in_episode:
            _learn(*self._parts, state, reward, carried_out, terminated)
        self._in_episode = False

    def interrupt(self) -> None:
        self._in_episode = False
