"""colbag's supervised actor-critic.

It learns from each step as it comes (``default_step``). Between episodes it reviews its journal of
the latest lessons (``review``), and when left alone it searches for a better policy (``practice``).
"""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from colbag.numeric import Floats
from colbag.settings import Settings
from colbag.teaching import default_step, features, journal, kernels, review, trees
from colbag.teaching.default_step import (
    GUIDED,
    MEAN_REWARD,
    NOISE,
    OVER_STEPS,
    PENDING,
    SCORE,
    START,
    VALUE,
)
from colbag.teaching.features import DIVISOR, FLOOR, MOST_FEATURES, RELEVANCE, Features
from colbag.teaching.habits import Habits
from colbag.teaching.journal import REVIEWED, ROWS, RUNS, TAUGHT
from colbag.teaching.kernels import GAP, MEAN, VARIANCE, WEIGHT
from colbag.teaching.learner import KernelLearner, Shape
from colbag.teaching.memory import new_memory
from colbag.teaching.practice import Practice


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
    journal: Annotated[
        int, Meta(ge=2000, le=2**17, description="lessons that are kept for a review")
    ] = 2**14
    discovers: Annotated[
        int, Meta(ge=0, le=1, description="1 to find which inputs and ratios matter")
    ] = 1
    corrects: Annotated[
        int, Meta(ge=0, le=1, description="1 to correct for the teacher's delay and slips")
    ] = 1
    searches: Annotated[
        int, Meta(ge=0, le=1, description="1 to search over whole episodes when alone")
    ] = 1


_BONUS = 1.5  # times the usual reward
_LEAST_REACH = 0.3**2  # a kernel vouches for at least this many standard deviations around it
_REACH_IN_GAPS = 2.0**2
# A review is due when the taught steps have grown by a share. It takes time in proportion to them.
_GROWTH, _GROWTH_IF_ERRING = 1 / 4, 1 / 32
# What a review may find, and the factors on the settings that follow. Beside a teacher's choice,
# the advantage of a single step is mostly noise, so only failures and the search overrule it.
_SHARP_EDGES, _TAUGHT_CHOICES = range(2)
_FACTORS = ({"evidence": 0.4, "support": 0.5, "ridge": 3.0}, {"own_weight": 0.0})
_CLEARLY_SHARPER = 2.0  # standard errors
_RELIABLE = 0.9
_ENOUGH_FOR_HABITS = 1 / 4  # of a journal that follows a full one
_FADING_STEPS = 1000.0  # of teaching, over which the correction from practice gives way


class DefaultLearner(KernelLearner):
    """The actor and the critic each keep within the budget, and the journal has a fixed size.

    ``settled`` is the actor as it was before the journal's first entry.
    """

    SETTINGS = DefaultSettings
    TOTALS = 5
    MOST_FEATURES = MOST_FEATURES
    settings: DefaultSettings

    def __init__(self, shape: Shape, settings: DefaultSettings, seed: int) -> None:
        inputs, size, outputs, discrete, budget = shape
        actor, critic = new_memory(size, outputs, budget), new_memory(size, 2, budget)
        super().__init__(size, actor, critic, settings)
        self.features = Features.plain(inputs, size)
        self.settled = np.zeros(actor.shape)
        self.journal, self.counts = (
            journal.new_journal(inputs, outputs, settings.journal),
            np.zeros(4),
        )
        self.practice = Practice(size, outputs, discrete, seed)
        self._habits, self._traits = np.array(Habits()), np.zeros(len(_FACTORS))
        self._inputs, self._discrete = inputs, discrete
        self._trace = np.zeros((settings.horizon, size + inputs + 2 * outputs - VALUE))
        self._cursor = np.zeros(2, np.int64)
        self._tally = np.zeros(START + size)
        self._drift, self._action = np.zeros(outputs), np.zeros(outputs)
        knowledge = (self._record, actor, critic, self.scales, self.totals)
        self._parts = (*knowledge, self._trace, self._cursor, discrete, self.journal, self.counts)
        practice = self.practice.corrections, self._tally, self._drift, self._action
        self._step_parts = (self._parts, *self.features, *practice)
        knowledge_to_act = self._record, actor, self.scales, self.totals, discrete
        self._policy_parts = (*knowledge_to_act, *self.features, self.practice.best)
        self._open_episode()

    @property
    def habits(self) -> Habits:
        return Habits(*self._habits.tolist())

    def policy(self, state: Floats) -> Floats:
        outputs: Floats = self.policies(state[None])[0]
        return outputs

    def policies(self, states: Floats) -> Floats:
        outputs = np.empty((len(states), len(self._action)))
        default_step.policies(*self._policy_parts, states, outputs)
        return outputs

    def doubt(self, state: Floats) -> float:
        """Return the larger of the state's novelty and its risk of failure."""
        (seen,) = self.features.of(state[None])
        distances = kernels.squared_distances(self.actor, self.scales, seen)
        used = len(distances)
        if used < 2:
            return 1.0
        gap = np.partition(self.actor[GAP, :used], (used - 1) // 2)[(used - 1) // 2]
        distance = distances.min()
        novelty = distance / (distance + max(_REACH_IN_GAPS * gap, _LEAST_REACH))
        return float(max(novelty, default_step.judge(self.critic, self.scales, seen)[1]))

    def step(
        self, state: Floats, guidance: Floats, reward: float, carried_out: Floats, noise: Floats
    ) -> Floats:
        if default_step.take_step(*self._step_parts, state, guidance, reward, carried_out, noise):
            self._settle()
        return self._action

    def finish(
        self,
        state: Floats,
        reward: float,
        carried_out: Floats,
        terminated: bool,
        success: bool | None,
    ) -> None:
        if not self._cursor[PENDING]:
            return
        failed = terminated and (self._ends_badly(reward) if success is None else not success)
        usual, tally = self.totals[MEAN_REWARD], self._tally
        default_step.close_step(self._trace, self._cursor, self.totals, tally, reward, carried_out)
        self.totals[MEAN_REWARD] = usual  # endings are judged by it, so they stay out of it
        (seen,) = self.features.of(state[None])
        value = 0.0 if terminated else default_step.judge(self.critic, self.scales, seen)[0]
        if self.settings.searches and not tally[GUIDED]:
            self.practice.record(tally[START:], tally[SCORE], failed, self._units)
        self._close_episode(value, failed)

    def interrupt(self) -> None:
        if self._cursor[PENDING]:
            self._cursor[PENDING] -= 1
            newest = self._cursor.sum() % len(self._trace)
            self._close_episode(self._trace[newest, VALUE], failed=False)

    def change_teacher(self) -> None:
        self.interrupt()
        self._settle()
        self._habits[:] = Habits()

    def learn_at_once(self, states: Floats, actions: Floats, weights: Floats) -> None:
        """Make a new learner's actor from lessons that need no correction."""
        nothing = np.zeros(len(states))
        found = features.discover(self.features, states, actions, nothing, self._discrete, True)
        self._look_through(found, states)
        self.totals[0] = len(states)
        review.relearn(self.actor, self.scales, self.features.of(states), actions, weights, np.inf)
        self.settled[:] = self.actor

    def _ends_badly(self, reward: float) -> bool:
        """An ending is a failure if it pays no bonus, and no more than going on would have."""
        usual = self.totals[MEAN_REWARD]
        return bool(reward <= min(_BONUS * usual, usual / (1 - self.settings.discount)))

    def _open_episode(self) -> None:
        self._tally[:] = 0
        self._tally[OVER_STEPS] = self.practice.over_steps
        # Noise that would swamp a gentle teacher's actions shrinks with them.
        self._tally[NOISE] = 1.0 if self._discrete else min(2 * self._units()[1, -1], 1.0)

    def _close_episode(self, final_value: float, failed: bool) -> None:
        while self._cursor[PENDING]:
            default_step.learn_oldest(self._parts, float(final_value), float(failed))
        counts = self.counts
        counts[RUNS] += 1
        if guided := self._tally[GUIDED]:
            self.practice.restart(math.exp(-guided / _FADING_STEPS))
        delay, reliability = self.habits
        errs = round(delay) or (reliability < _RELIABLE and not self._discrete)
        growth = _GROWTH_IF_ERRING if errs else _GROWTH
        if counts[ROWS] + len(self._trace) >= len(self.journal):
            self._settle()
        elif counts[TAUGHT] > (1 + growth) * counts[REVIEWED]:
            self._review()
        self._open_episode()

    def _settle(self) -> None:
        """Make what the journal taught final, and empty it."""
        if self.counts[TAUGHT] > self.counts[REVIEWED]:
            self._review()
        self.settled[:] = self.actor
        self.counts[:RUNS] = 0

    def _review(self) -> None:
        settings, noted = self.settings, journal.entries(self.journal, self.counts, self._inputs)
        trees.prepare()
        self.counts[REVIEWED] = self.counts[TAUGHT]
        self._adopt(_TAUGHT_CHOICES, self._discrete)
        is_first = not kernels.count(self.settled)
        few = not is_first and self.counts[TAUGHT] < _ENOUGH_FOR_HABITS * len(self.journal)
        known = self.habits if few and self.habits != Habits() else None
        blame = np.where(noted.failed & (noted.runs > 0), settings.failed_weight, 1.0)
        lessons = review.Lessons(noted.actions, noted.worths * blame)
        if settings.corrects:
            usual = None if self._discrete else self._plain_policies
            self._habits[:], lessons = review.correct(
                noted, self.features, usual, settings.failed_weight, known
            )
        if settings.discovers:
            found = review.rethink(noted, lessons, self.features, self._discrete, is_first)
            if not is_first:  # what mattered before the journal began still does
                np.maximum(found.terms, self.features.terms, out=found.terms)
            if found.same_values(self.features):
                self._weigh(found.terms[RELEVANCE])
            else:
                self._look_through(found, noted.states)
                self._relearn_critic(noted)
        seen = self.features.of(noted.states)
        if settings.discovers and not self._discrete:
            self._choose_sharpness(noted.states, seen, lessons)
        self.actor[:] = self.settled
        review.relearn(self.actor, self.scales, seen, *lessons, settings.actor_span)

    def _choose_sharpness(self, states: Floats, seen: Floats, lessons: review.Lessons) -> None:
        """Fit planes through fewer samples if that clearly predicts unseen lessons better."""
        unseen = np.arange(len(states)) // trees.BLOCK % 3 == 2
        if unseen.sum() < 4 * trees.BLOCK:
            return
        self.actor[:] = self.settled
        weights, span = lessons.weights * ~unseen, self.settings.actor_span
        review.relearn(self.actor, self.scales, seen, lessons.actions, weights, span)
        errors = []
        for sharp in (True, False):
            self._adopt(_SHARP_EDGES, sharp)
            misses = self._plain_policies(states[unseen]).clip(-1, 1) - lessons.actions[unseen]
            errors.append(lessons.weights[unseen] * np.abs(misses).sum(axis=1))
        self._adopt(_SHARP_EDGES, trees.lead(*errors) > _CLEARLY_SHARPER)

    def _adopt(self, trait: int, value: bool) -> None:
        self._traits[trait] = value
        for name, factor in _FACTORS[trait].items():
            self._record[name] = getattr(self.settings, name) * (factor if value else 1.0)

    def _plain_policies(self, states: Floats) -> Floats:
        """Return the actor's outputs without the correction from practice."""
        outputs = np.empty((len(states), len(self._action)))
        nothing = np.zeros(self.practice.best.shape)
        default_step.policies(*self._policy_parts[:-1], nothing, states, outputs)
        return outputs

    def _weigh(self, relevance: Floats) -> None:
        self.scales[kernels.PRECISION] *= (relevance / self.features.terms[RELEVANCE]) ** 2
        self.features.terms[RELEVANCE] = relevance

    def _look_through(self, found: Features, states: Floats) -> None:
        """Take other features, and forget all that was in terms of the old ones."""
        self.features.mix[:], self.features.terms[:] = found
        seen = found.of(states)
        self.scales[:] = 0
        self.scales[MEAN], self.scales[VARIANCE] = seen.mean(axis=0), seen.var(axis=0)
        default_step.update_scales(self.scales, found.terms, seen[-1], len(seen) + 1.0)
        self.practice.restart(0.0)
        middle = found.size + len(self._action)
        self._trace[:, : found.size] = found.of(self._trace[:, middle : middle + self._inputs])

    def _relearn_critic(self, noted: journal.Entries) -> None:
        self.critic[:] = 0
        seen, verdicts = self.features.of(noted.states), np.c_[noted.outcomes, noted.failed]
        span = self.settings.critic_span
        review.relearn(self.critic, self.scales, seen, verdicts, np.ones(len(seen)), span)

    def _units(self) -> Floats:
        """Return the means and standard deviations of the features, and of the actor's outputs."""
        size, used = self.features.size, kernels.count(self.actor)
        outputs = self.actor[size : size + len(self._action), :used]
        mean, spread = (outputs.mean(), outputs.std()) if used else (0.0, 0.0)
        spreads = np.append(np.sqrt(self.scales[VARIANCE]), spread if spread > 1e-3 else 0.5)
        return np.array([np.append(self.scales[MEAN], mean), spreads])

    def extras(self) -> dict[str, Floats]:
        return {
            "mix": self.features.mix,
            "terms": self.features.terms,
            "settled": self.settled,
            "counts": self.counts,
            "journal": self.journal[: int(self.counts[ROWS])],
            "traits": self._traits,
            "habits": self._habits,
            **self.practice.arrays(),
        }

    def resume(self, has_extras: bool) -> bool:
        if not has_extras:
            self.settled[:] = self.actor
        for trait, value in enumerate(self._traits):
            self._adopt(trait, bool(value))
        self._open_episode()
        divisors, floors, relevance = self.features.terms[[DIVISOR, FLOOR, RELEVANCE]]
        noted = journal.entries(self.journal, self.counts, self._inputs)
        return bool(
            np.isin(divisors, np.arange(-1, len(divisors))).all()
            and np.all((divisors < 0) | (floors != 0))
            and np.all((relevance > 1e-6) & (relevance <= 1))
            and self.settled[WEIGHT].min() >= 0
            and self.counts.min() >= 0
            and self.counts[ROWS] <= len(self.journal)
            and self.counts[TAUGHT] == np.count_nonzero(noted.runs > 0)
            and abs(self.habits.delay) <= 1000
            and self.practice.is_sound()
        )
