"""One step of colbag's supervised actor-critic, compiled.

Each step waits in a short trace until its consequences are known. The critic then learns its return
and whether a failure followed. The actor imitates a teacher's action unless a failure followed, and
moves towards or away from its own explored action by how much better or worse than expected it did.
"""

import math
from typing import Any

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.teaching import kernels
from colbag.teaching.features import RELEVANCE, see
from colbag.teaching.journal import ROWS, RUNS, note
from colbag.teaching.kernels import PRECISION, SLOPE, VARIANCE, copy_into, realise
from colbag.teaching.memory import recall, refresh_gap, remember
from colbag.teaching.review import LEAST_WEIGHT

SEEN, MEAN_REWARD, _MEAN_SQUARED_ADVANTAGE, _AVERAGED, EXTRA_GAIN = range(5)  # the totals
# A row of the trace holds the features, the actor's best action, the state, the action, and these.
VALUE, _RISK, _REWARD, _SOURCE = range(-4, 0)
_OWN, _TEACHER, _LEFT_OVER = range(3)  # the sources of an action
OLDEST, PENDING = range(2)  # the cursor of that ring
SCORE, GUIDED, OVER_STEPS, NOISE, START = range(5)  # an episode's tally, and its first features
_BEST, _IN_FORCE = 0, 2  # of the corrections

_CRITIC_EVIDENCE, _CRITIC_RIDGE = 0.0, 0.05
_MEAN_SPAN, _SLOPE_SPAN = 2000.0, 200.0  # samples that the running means cover
_MAX_ADVANTAGE = 3.0  # in units of its root mean square
_LEAST_MERIT = 0.2
_GAIN_RATE, _MAX_EXTRA_GAIN = 0.02, 1.5
_UPKEEP_PERIOD = 8  # steps

Parts = tuple[Any, Floats, Floats, Floats, Floats, Floats, Ints, bool, Floats, Floats]
"""What learning reads and changes."""


@compiled
def judge(critic: Floats, scales: Floats, state: Floats) -> tuple[float, float]:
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
def _adjust(outputs: Floats, gain: float, correction: Floats, seen: Floats) -> None:
    """Apply the gain, and add what practice has found."""
    for m in range(len(outputs)):
        outputs[m] *= gain
        outputs[m] += correction[m, -2] * outputs[m] + correction[m, -1]
        for i in range(len(seen)):
            outputs[m] += correction[m, i] * seen[i]


@compiled
def policies(
    record: Any,
    actor: Floats,
    scales: Floats,
    totals: Floats,
    discrete: bool,
    mix: Floats,
    terms: Floats,
    correction: Floats,
    states: Floats,
    outputs: Floats,
) -> None:
    """Write π(s) for each state."""
    seen = np.empty(scales.shape[1])
    for k in range(len(states)):
        see(mix, terms, states[k], seen)
        _policy(record, actor, scales, discrete, seen, outputs[k])
        _adjust(outputs[k], 1 + totals[EXTRA_GAIN], correction, seen)


@compiled
def update_scales(scales: Floats, terms: Floats, seen: Floats, count: float) -> None:
    """Take in a state's features. Distances shrink along those that do not matter."""
    kernels.update_scales(scales, seen, count)
    for i in range(len(seen)):
        scales[PRECISION, i] *= terms[RELEVANCE, i] ** 2


@compiled
def _row(trace: Floats, oldest: int, age: int) -> int:
    """Return where the ``age``-th oldest step lies in the ring."""
    row = oldest + age
    return row - len(trace) if row >= len(trace) else row


@compiled
def close_step(
    trace: Floats, cursor: Ints, totals: Floats, tally: Floats, reward: float, carried_out: Floats
) -> None:
    """Note what became of the newest step."""
    start = trace.shape[1] + VALUE - len(carried_out)
    tally[SCORE] += reward
    step = trace[_row(trace, cursor[OLDEST], cursor[PENDING] - 1)]
    step[_REWARD] = reward
    totals[_AVERAGED] = min(totals[_AVERAGED] + 1, _MEAN_SPAN)
    totals[MEAN_REWARD] += (reward - totals[MEAN_REWARD]) / totals[_AVERAGED]
    if len(carried_out) and cursor[PENDING] > 1:
        # An action may stay in force whatever is chosen now. A teacher's still shows what is
        # right here, but the learner's own says nothing of how a fresh choice would have gone.
        before = trace[_row(trace, cursor[OLDEST], cursor[PENDING] - 2)]
        lasts, chosen = True, True
        for i in range(len(carried_out)):
            lasts &= carried_out[i] == before[start + i]
            chosen &= carried_out[i] == step[start + i]
        if lasts and not chosen:
            step[_SOURCE] = _TEACHER if before[_SOURCE] == _TEACHER else _LEFT_OVER
    copy_into(step, start, carried_out)


@compiled
def _returns(settings: Any, trace: Floats, cursor: Ints, final_value: float) -> tuple[float, float]:
    """Return two λ-returns of the oldest step: V(s) plus discounted sums of eq. 1's TD errors."""
    discount, slow, fast = settings.discount, settings.trace_decay, settings.advantage_decay
    long = short = following = final_value
    for age in range(cursor[PENDING] - 1, -1, -1):
        row = _row(trace, cursor[OLDEST], age)
        reward = trace[row, _REWARD]
        long = reward + discount * (1 - slow) * following + discount * slow * long
        short = reward + discount * (1 - fast) * following + discount * fast * short
        following = trace[row, VALUE]
    return long, short


@compiled
def _own_lesson(action: Floats, best: Floats, merit: float, gain: float, discrete: bool) -> float:
    """Turn an explored action into what the actor should learn from it, and return its weight.

    As in eq. 8, only a departure from the actor's best action teaches anything.
    """
    departed = False
    if discrete and merit > 0:
        merit = max(merit - _LEAST_MERIT, 0.0)  # or departures that change nothing would blur it
    for i in range(len(action)):
        departed |= action[i] != best[i]
        if merit < 0:
            action[i] = best[i] if discrete else 2 * best[i] - action[i]
        action[i] /= gain
    return abs(merit) if departed else 0.0


@compiled
def learn_oldest(parts: Parts, final_value: float, failed: float) -> None:
    """Learn from the oldest step and drop it. ``final_value`` is V after the newest step."""
    record, actor, critic, scales, totals, trace, cursor, discrete, journal, counts = parts
    settings, size = record[0], scales.shape[1]
    outcome, prompt_outcome = _returns(settings, trace, cursor, final_value)
    step = trace[cursor[OLDEST]]
    cursor[OLDEST] = _row(trace, cursor[OLDEST], 1)
    cursor[PENDING] -= 1
    lesson = step[len(step) - journal.shape[1] : VALUE]  # both end with four more numbers
    seen, best = step[:size], step[size : len(step) - journal.shape[1]]
    action = lesson[len(lesson) - len(best) :]

    verdict = np.empty(2)
    verdict[0], verdict[1] = outcome, failed
    remember(critic, scales, seen, verdict, 1.0, settings.critic_span)

    advantage = prompt_outcome - step[VALUE]
    change = advantage**2 - totals[_MEAN_SQUARED_ADVANTAGE]
    totals[_MEAN_SQUARED_ADVANTAGE] += change / totals[_AVERAGED]
    advantage /= math.sqrt(totals[_MEAN_SQUARED_ADVANTAGE]) + 1e-12
    advantage = min(max(advantage, -_MAX_ADVANTAGE), _MAX_ADVANTAGE)
    taught, worth = step[_SOURCE] == _TEACHER, 0.0
    if taught:
        worth = math.exp(settings.selectivity * advantage)
    else:
        counts[RUNS] += 1
        if step[_SOURCE] == _OWN:
            merit = settings.own_weight * advantage + step[_RISK] - failed
            worth = _own_lesson(action, best, merit, 1 + totals[EXTRA_GAIN], discrete)
    if worth >= LEAST_WEIGHT:
        note(journal, counts, lesson, worth, outcome, failed, taught)
        weight = settings.failed_weight if taught and failed else worth
        remember(actor, scales, seen, action, weight, settings.actor_span)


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
            extra = totals[EXTRA_GAIN] + _GAIN_RATE * np.sign(guidance[i] - best[i]) * best[i]
            totals[EXTRA_GAIN] = min(max(extra, 0.0), _MAX_EXTRA_GAIN)


@compiled
def take_step(
    parts: Parts,
    mix: Floats,
    terms: Floats,
    corrections: Floats,
    tally: Floats,
    drift: Floats,
    action: Floats,
    state: Floats,
    guidance: Floats,
    reward: float,
    carried_out: Floats,
    noise: Floats,
) -> bool:
    """Learn, and write the next action. Return whether the journal needs room."""
    record, actor, critic, scales, totals, trace, cursor, discrete, journal, counts = parts
    settings, taught = record[0], len(guidance) > 0
    seen = np.empty(scales.shape[1])
    see(mix, terms, state, seen)
    if cursor[PENDING]:
        close_step(trace, cursor, totals, tally, reward, carried_out)
    else:
        copy_into(tally, START, seen)
    totals[SEEN] += 1
    tally[GUIDED] += taught
    update_scales(scales, terms, seen, totals[SEEN])
    value, risk = judge(critic, scales, seen)
    if cursor[PENDING] == len(trace):
        learn_oldest(parts, value, 0.0)

    step = trace[_row(trace, cursor[OLDEST], cursor[PENDING])]
    cursor[PENDING] += 1
    best = step[len(seen) : len(seen) + len(action)]
    plane = _policy(record, actor, scales, discrete, seen, best)
    turn, phase = divmod(int(totals[SEEN]), _UPKEEP_PERIOD)
    if phase < 2:
        refresh_gap(critic if phase else actor, scales, turn)
    elif phase == 2:
        _note_slopes(scales, plane)

    # A search over episodes needs them free of other noise, and ends when a teacher steps in.
    searching = not (tally[OVER_STEPS] or tally[GUIDED])
    _adjust(best, 1 + totals[EXTRA_GAIN], corrections[_IN_FORCE if searching else _BEST], seen)
    spread = settings.exploration + settings.bold_exploration * risk**2
    spread *= 0.0 if searching else tally[NOISE]
    persistence = settings.persistence if cursor[PENDING] > 1 else 0.0
    renewal = math.sqrt(1 - persistence**2)
    for i in range(len(action)):
        # Noise that lasts tries another way of acting, where white noise would only tremble.
        drift[i] = persistence * drift[i] + renewal * noise[i]
        action[i] = guidance[i] if taught else best[i] + spread * drift[i]  # eq. 4 and 5
    if taught and not discrete:
        _calibrate_gain(totals, best, guidance)
    realise(action, discrete)
    realise(best, discrete)
    copy_into(step, 0, seen)
    copy_into(step, len(seen) + len(action), state)
    copy_into(step, len(step) + VALUE - len(action), action)
    step[VALUE], step[_RISK] = value, risk
    step[_SOURCE] = _TEACHER if taught else _LEFT_OVER if searching else _OWN
    return bool(counts[ROWS] + len(trace) >= len(journal))
