"""colbag's supervised actor-critic.

Each step waits in a short trace until its consequences are known. The critic then learns its return
and whether a failure followed. The actor imitates a teacher's action unless a failure followed, and
moves towards or away from its own explored action by how much better or worse than expected it did.
"""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from colbag.numeric import Floats, Ints, compiled
from colbag.settings import Settings
from colbag.teaching import kernels
from colbag.teaching.kernels import GAP, SLOPE, VARIANCE, copy_into, realise
from colbag.teaching.learner import Learner
from colbag.teaching.memory import new_memory, recall, refresh_gap, remember


class DefaultSettings(Settings, frozen=True):
    """Apart from steps, none of these has a unit of the task, so one set serves many tasks."""

    discount: Annotated[float, Meta(ge=0, lt=1, description="γ of the critic's return")] = 0.97
    trace_decay: Annotated[float, Meta(ge=0, le=1, description="λ of that return")] = 0.8
    advantage_decay: Annotated[float, Meta(ge=0, le=1, description="λ of the advantage")] = 0.3
    horizon: Annotated[
        int, Meta(ge=1, le=1000, description="steps before a failure that share its blame")
    ] = 64
    evidence: Annotated[
        float, Meta(ge=0, description="samples that the actor fits its plane through")
    ] = 50.0
    support: Annotated[
        float, Meta(ge=0, description="least samples per coefficient of a Box action's plane")
    ] = 3.0
    ridge: Annotated[float, Meta(ge=1e-6, description="how much that plane is flattened")] = 0.01
    actor_span: Annotated[
        float, Meta(ge=1, description="samples that an actor's kernel averages over")
    ] = 100.0
    critic_span: Annotated[
        float, Meta(ge=1, description="samples that a critic's kernel averages over")
    ] = 20.0
    failed_weight: Annotated[
        float, Meta(ge=1e-9, le=1, description="weight of a taught action that led to a failure")
    ] = 0.003
    selectivity: Annotated[
        float, Meta(ge=0, le=3, description="how much a taught action's advantage weighs")
    ] = 0.3
    own_weight: Annotated[
        float, Meta(ge=0, le=10, description="weight of an explored action, per unit of advantage")
    ] = 0.2
    exploration: Annotated[
        float, Meta(ge=0, le=2, description="σ of the noise on the actor's outputs")
    ] = 0.1
    bold_exploration: Annotated[
        float, Meta(ge=0, le=2, description="further σ where failure is certain")
    ] = 0.4
    persistence: Annotated[
        float, Meta(ge=0, lt=1, description="correlation of that noise from step to step")
    ] = 0.95


_SEEN, _MEAN_REWARD, _MEAN_SQUARED_ADVANTAGE, _AVERAGED, _EXTRA_GAIN = range(5)  # the totals
# A row of the trace holds the state, the action, the actor's best action, and then these.
_VALUE, _RISK, _REWARD, _SOURCE = range(-4, 0)
_OWN, _TEACHER, _LEFT_OVER = range(3)  # the sources of an action
_OLDEST, _PENDING = range(2)  # the cursor of that ring

_CRITIC_EVIDENCE, _CRITIC_RIDGE = 0.0, 0.05
_MEAN_SPAN, _SLOPE_SPAN = 2000.0, 200.0  # samples that the running means cover
_MAX_ADVANTAGE = 3.0  # in units of its root mean square
_GAIN_RATE, _MAX_EXTRA_GAIN = 0.02, 1.5
_BONUS = 1.5  # times the usual reward
_LEAST_WEIGHT = 1e-9
_LEAST_REACH = 0.3**2  # a kernel vouches for at least this many standard deviations around it
_REACH_IN_GAPS = 2.0**2
_UPKEEP_PERIOD = 8  # steps


@compiled
def _judge(critic: Floats, scales: Floats, state: Floats) -> tuple[float, float]:
    """Return V(s), and the chance of a failure within the horizon."""
    verdict = np.empty(2)
    recall(critic, scales, state, _CRITIC_EVIDENCE, 0.0, _CRITIC_RIDGE, verdict)
    return verdict[0], min(max(verdict[1], 0.0), 1.0)


@compiled
def _policy(
    record: Any, actor: Floats, scales: Floats, discrete: bool, state: Floats, outputs: Floats
) -> Floats:
    """Write π(s) before its gain. A Box action lives on its slopes, a choice on sharp edges."""
    settings = record[0]
    support = 0.0 if discrete else settings.support * (len(state) + 1)
    return recall(actor, scales, state, settings.evidence, support, settings.ridge, outputs)


@compiled
def _policies(
    record: Any,
    actor: Floats,
    scales: Floats,
    totals: Floats,
    discrete: bool,
    states: Floats,
    outputs: Floats,
) -> None:
    for k in range(len(states)):
        _policy(record, actor, scales, discrete, states[k], outputs[k])
        for i in range(outputs.shape[1]):
            outputs[k, i] *= 1 + totals[_EXTRA_GAIN]


@compiled
def _row(trace: Floats, oldest: int, age: int) -> int:
    """Return where the ``age``-th oldest step lies in the ring."""
    row = oldest + age
    return row - len(trace) if row >= len(trace) else row


@compiled
def _close_step(
    trace: Floats, cursor: Ints, totals: Floats, inputs: int, reward: float, carried_out: Floats
) -> None:
    """Note what became of the newest step."""
    step = trace[_row(trace, cursor[_OLDEST], cursor[_PENDING] - 1)]
    step[_REWARD] = reward
    totals[_AVERAGED] = min(totals[_AVERAGED] + 1, _MEAN_SPAN)
    totals[_MEAN_REWARD] += (reward - totals[_MEAN_REWARD]) / totals[_AVERAGED]
    if len(carried_out) and cursor[_PENDING] > 1:
        # An action may stay in force whatever is chosen now. A teacher's still shows what is
        # right here, but the learner's own says nothing of how a fresh choice would have gone.
        before = trace[_row(trace, cursor[_OLDEST], cursor[_PENDING] - 2)]
        lasts, chosen = True, True
        for i in range(len(carried_out)):
            lasts &= carried_out[i] == before[inputs + i]
            chosen &= carried_out[i] == step[inputs + i]
        if lasts and not chosen:
            step[_SOURCE] = _TEACHER if before[_SOURCE] == _TEACHER else _LEFT_OVER
    copy_into(step, inputs, carried_out)


@compiled
def _returns(settings: Any, trace: Floats, cursor: Ints, final_value: float) -> tuple[float, float]:
    """Return two λ-returns of the oldest step: V(s) plus discounted sums of eq. 1's TD errors."""
    discount, slow, fast = settings.discount, settings.trace_decay, settings.advantage_decay
    long = short = following = final_value
    for age in range(cursor[_PENDING] - 1, -1, -1):
        row = _row(trace, cursor[_OLDEST], age)
        reward = trace[row, _REWARD]
        long = reward + discount * (1 - slow) * following + discount * slow * long
        short = reward + discount * (1 - fast) * following + discount * fast * short
        following = trace[row, _VALUE]
    return long, short


@compiled
def _own_lesson(action: Floats, best: Floats, merit: float, gain: float, discrete: bool) -> float:
    """Turn an explored action into what the actor should learn from it, and return its weight.

    As in eq. 8, only a departure from the actor's best action teaches anything.
    """
    departed = False
    for i in range(len(action)):
        departed |= action[i] != best[i]
        if merit < 0:
            action[i] = best[i] if discrete else 2 * best[i] - action[i]
        action[i] /= gain
    return abs(merit) if departed else 0.0


@compiled
def _learn_oldest(
    record: Any,
    actor: Floats,
    critic: Floats,
    scales: Floats,
    totals: Floats,
    trace: Floats,
    cursor: Ints,
    discrete: bool,
    final_value: float,
    failed: float,
) -> None:
    """Learn from the oldest step and drop it. ``final_value`` is V after the newest step."""
    settings, inputs = record[0], scales.shape[1]
    outcome, prompt_outcome = _returns(settings, trace, cursor, final_value)
    step = trace[cursor[_OLDEST]]
    cursor[_OLDEST] = _row(trace, cursor[_OLDEST], 1)
    cursor[_PENDING] -= 1
    middle = (inputs + len(step) + _VALUE) // 2
    state, action, best = step[:inputs], step[inputs:middle], step[middle:_VALUE]

    verdict = np.empty(2)
    verdict[0], verdict[1] = outcome, failed
    remember(critic, scales, state, verdict, 1.0, settings.critic_span)

    advantage = prompt_outcome - step[_VALUE]
    change = advantage**2 - totals[_MEAN_SQUARED_ADVANTAGE]
    totals[_MEAN_SQUARED_ADVANTAGE] += change / totals[_AVERAGED]
    advantage /= math.sqrt(totals[_MEAN_SQUARED_ADVANTAGE]) + 1e-12
    advantage = min(max(advantage, -_MAX_ADVANTAGE), _MAX_ADVANTAGE)
    weight = 0.0
    if step[_SOURCE] == _TEACHER:
        weight = settings.failed_weight if failed else math.exp(settings.selectivity * advantage)
    elif step[_SOURCE] == _OWN:
        merit = settings.own_weight * advantage + step[_RISK] - failed
        weight = _own_lesson(action, best, merit, 1 + totals[_EXTRA_GAIN], discrete)
    if weight >= _LEAST_WEIGHT:
        remember(actor, scales, state, action, weight, settings.actor_span)


@compiled
def _note_slopes(scales: Floats, plane: Floats) -> None:
    """Average how much the policy changes over one standard deviation of each input."""
    inputs, width = plane.shape
    for i in range(inputs):
        squared = 0.0
        for m in range(inputs, width):
            squared += plane[i, m] ** 2
        slope = math.sqrt(squared * scales[VARIANCE, i])
        scales[SLOPE, i] += (slope - scales[SLOPE, i]) / _SLOPE_SPAN


@compiled
def _calibrate_gain(totals: Floats, best: Floats, guidance: Floats) -> None:
    """Descend the absolute error. A mean of smoothed and slipped actions is too timid."""
    for i in range(len(best)):
        if abs(best[i]) < 1:
            extra = totals[_EXTRA_GAIN] + _GAIN_RATE * np.sign(guidance[i] - best[i]) * best[i]
            totals[_EXTRA_GAIN] = min(max(extra, 0.0), _MAX_EXTRA_GAIN)


@compiled
def _step(
    record: Any,
    actor: Floats,
    critic: Floats,
    scales: Floats,
    totals: Floats,
    trace: Floats,
    cursor: Ints,
    discrete: bool,
    drift: Floats,
    action: Floats,
    state: Floats,
    guidance: Floats,
    reward: float,
    carried_out: Floats,
    noise: Floats,
) -> None:
    settings, inputs, taught = record[0], len(state), len(guidance) > 0
    if cursor[_PENDING]:
        _close_step(trace, cursor, totals, inputs, reward, carried_out)
    totals[_SEEN] += 1
    kernels.update_scales(scales, state, totals[_SEEN])
    value, risk = _judge(critic, scales, state)
    if cursor[_PENDING] == len(trace):
        _learn_oldest(record, actor, critic, scales, totals, trace, cursor, discrete, value, 0.0)

    step = trace[_row(trace, cursor[_OLDEST], cursor[_PENDING])]
    cursor[_PENDING] += 1
    best = step[inputs + len(action) : _VALUE]
    plane = _policy(record, actor, scales, discrete, state, best)
    turn, phase = divmod(int(totals[_SEEN]), _UPKEEP_PERIOD)
    if phase < 2:
        refresh_gap(critic if phase else actor, scales, turn)
    elif phase == 2:
        _note_slopes(scales, plane)

    spread = settings.exploration + settings.bold_exploration * risk**2
    persistence = settings.persistence if cursor[_PENDING] > 1 else 0.0
    renewal = math.sqrt(1 - persistence**2)
    for i in range(len(action)):
        best[i] *= 1 + totals[_EXTRA_GAIN]
        # Noise that lasts tries another way of acting, where white noise would only tremble.
        drift[i] = persistence * drift[i] + renewal * noise[i]
        action[i] = guidance[i] if taught else best[i] + spread * drift[i]  # eq. 4 and 5
    if taught and not discrete:
        _calibrate_gain(totals, best, guidance)
    realise(action, discrete)
    realise(best, discrete)
    copy_into(step, 0, state)
    copy_into(step, inputs, action)
    step[_VALUE], step[_RISK], step[_SOURCE] = value, risk, _TEACHER if taught else _OWN


class DefaultLearner(Learner):
    """The actor and the critic each keep within the budget."""

    SETTINGS = DefaultSettings
    TOTALS = 5
    settings: DefaultSettings

    def __init__(
        self, inputs: int, outputs: int, discrete: bool, budget: int, settings: DefaultSettings
    ) -> None:
        actor, critic = new_memory(inputs, outputs, budget), new_memory(inputs, 2, budget)
        super().__init__(inputs, actor, critic, settings)
        self._trace = np.zeros((settings.horizon, inputs + 2 * outputs - _VALUE))
        self._discrete = discrete
        self._cursor = np.zeros(2, np.int64)
        self._drift, self._action = np.zeros(outputs), np.zeros(outputs)
        knowledge = (self._record, actor, critic, self.scales, self.totals)
        self._parts = (*knowledge, self._trace, self._cursor, discrete)

    def policy(self, state: Floats) -> Floats:
        outputs: Floats = self.policies(state[None])[0]
        return outputs

    def policies(self, states: Floats) -> Floats:
        outputs = np.empty((len(states), len(self._action)))
        _policies(
            self._record, self.actor, self.scales, self.totals, self._discrete, states, outputs
        )
        return outputs

    def doubt(self, state: Floats) -> float:
        """Return the larger of the state's novelty and its risk of failure."""
        distances = kernels.squared_distances(self.actor, self.scales, state)
        used = len(distances)
        if used < 2:
            return 1.0
        gap = np.partition(self.actor[GAP, :used], (used - 1) // 2)[(used - 1) // 2]
        distance = distances.min()
        novelty = distance / (distance + max(_REACH_IN_GAPS * gap, _LEAST_REACH))
        return float(max(novelty, _judge(self.critic, self.scales, state)[1]))

    def step(
        self, state: Floats, guidance: Floats, reward: float, carried_out: Floats, noise: Floats
    ) -> Floats:
        _step(*self._parts, self._drift, self._action, state, guidance, reward, carried_out, noise)
        return self._action

    def finish(
        self,
        state: Floats,
        reward: float,
        carried_out: Floats,
        terminated: bool,
        success: bool | None,
    ) -> None:
        if not self._cursor[_PENDING]:
            return
        failed = terminated and (self._ends_badly(reward) if success is None else not success)
        usual = self.totals[_MEAN_REWARD]
        _close_step(self._trace, self._cursor, self.totals, len(state), reward, carried_out)
        self.totals[_MEAN_REWARD] = usual  # endings are judged by it, so they stay out of it
        self._flush(0.0 if terminated else _judge(self.critic, self.scales, state)[0], failed)

    def interrupt(self) -> None:
        if self._cursor[_PENDING]:
            self._cursor[_PENDING] -= 1
            newest = self._cursor.sum() % len(self._trace)
            self._flush(self._trace[newest, _VALUE], failed=False)

    def _ends_badly(self, reward: float) -> bool:
        """An ending is a failure if it pays no bonus, and no more than going on would have."""
        usual = self.totals[_MEAN_REWARD]
        return bool(reward <= min(_BONUS * usual, usual / (1 - self.settings.discount)))

    def _flush(self, final_value: float, failed: bool) -> None:
        while self._cursor[_PENDING]:
            _learn_oldest(*self._parts, float(final_value), float(failed))
