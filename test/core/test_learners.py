"""Q-learning, and the two learners built on it."""

import math
from contextlib import closing

import numpy as np
import pytest
from support.robots import feeling

from colbag import storage
from colbag.autonomy.guard import Guard, GuardedRobot
from colbag.autonomy.messages import Decision
from colbag.autonomy.pain_learner import PainLearner
from colbag.autonomy.q_learning import QLearner
from colbag.autonomy.settings import LearnerSettings
from colbag.autonomy.task_learner import TaskLearner
from colbag.errors import ColbagError
from colbag.experiments.autonomy import Session
from colbag.experiments.guidance import Classroom
from colbag.experiments.trials.running import SCENARIOS, Subject
from colbag.experiments.trials.stage import perform
from colbag.robots.sim.hand import Hand, wait
from colbag.robots.simulated import SimulatedRobot

KIN = np.array([[1, -1, 2], [-1, 1, 2]])


def learner(**settings):
    return QLearner(["s", "t"], ["a", "b", "c"], KIN, LearnerSettings(**settings))


def test_paper_follows_equations_4_and_5():
    q = learner(method="paper", learning_rate=0.25, temperature=0.5)
    for reward in (1.0, -0.2):
        q.update(0, 1, reward)
    value = 0.25 + 0.25 * (-0.2 - 0.25)
    assert q.values.tolist() == [[0, pytest.approx(value), 0], [0, 0, 0]]
    odds = np.array([1, math.exp(value / 0.5), 1])
    assert q.probabilities(0) == pytest.approx(odds / odds.sum())
    drawn = np.bincount([q.choose(0)[0] for _ in range(4000)]) / 4000
    assert drawn == pytest.approx(odds / odds.sum(), abs=0.03)


def test_default_borrows_from_kin_until_its_own_trials_disagree():
    q = learner()
    q.update(0, 0, 1.0)
    assert q.estimates(1).argmax() == 1
    rewards = [[1.0, -1.0, 0.0], [0.0, -1.0, 1.0]]  # not as symmetric as its kin suggest
    for _ in range(100):
        for state in (0, 1):
            action = q.choose(state)[0]
            q.update(state, action, rewards[state][action])
    assert [q.probabilities(state).argmax() for state in (0, 1)] == [0, 2]


def test_a_table_resumes_and_a_foreign_one_is_refused(tmp_path, humanoid):
    q, path = learner(), tmp_path / "table.json"
    q.update(0, 0, 0.7)
    storage.save(path, q.table())
    resumed = learner()
    resumed.resume(path)
    assert (resumed.probabilities(1) == q.probabilities(1)).all()
    with pytest.raises(ColbagError, match=r"table\.json: learned by method default"):
        learner(method="paper").resume(path)
    with pytest.raises(ColbagError, match="another robot"):
        PainLearner(humanoid).q.resume(path)


def suffer(learner, joint, source="pain", gap=0.0):
    """A load that falls while the joint moves with it. Returns the proposals."""
    strain, proposals = 3.0, []
    for step in range(1, 23):
        time = step / 100 + gap * (step > 6)
        proposals.append(learner.propose(feeling(time, {joint: strain})))
        learner.observe(Decision(time, source, "", None))
        strain -= 0.09 * np.sign(proposals[-1].velocity[joint])
    return proposals


def test_the_pain_learner_learns_only_from_actions_that_were_carried_out(humanoid):
    trials = {}
    for case, options in {"done": {}, "outvoted": {"source": "task"}, "gap": {"gap": 1}}.items():
        suffer(learner := PainLearner(humanoid), 3, **options)
        trials[case] = learner.q.visits.sum()
    assert trials == {"done": 1, "outvoted": 0, "gap": 0}


def test_what_one_joint_has_learned_protects_every_joint(humanoid):
    learner = PainLearner(humanoid)
    for _ in range(12):
        suffer(learner, 3)
    for joint in range(23):
        learner.cancel()
        assert learner.propose(feeling(1.0, {joint: -2.0})).velocity[joint] < 0


def test_without_exploration_it_always_gives_way_and_learns_nothing(humanoid):
    learner = PainLearner(humanoid, explore=False)
    learner.q.values[6], learner.q.visits[6] = [0.0, 0.9, 0.0], 2  # a lucky, unproven table
    assert all(proposal.velocity[3] > 0 for _ in range(5) for proposal in suffer(learner, 3))
    assert learner.q.visits.sum() == 6


@pytest.fixture(scope="module")
def session(humanoid, calibration):
    with closing(SimulatedRobot(humanoid)) as robot:
        session = Session(robot, calibration, LearnerSettings())
        session.rounds(6)
        yield session


def test_both_learners_learn_the_chapters_experiment(session):
    followed, escaped = session.rounds(3).transpose(1, 0, 2)
    assert followed[:, :3].mean() > 0.85  # a push inwards stays within the loaded gears' friction
    assert escaped.mean() > 0.9


def test_a_pain_table_learned_under_one_task_protects_another_unchanged(session):
    """Learned while following a hand; used, frozen and with no innate help, under a trajectory."""
    table, subject = session.pain.q.table(), Subject("humanoid", "mujoco")

    def overload(table):
        pain = PainLearner(subject.anatomy)
        pain.q.learning = False
        if table:
            pain.q.restore(table)
        with subject.stage() as stage:
            robot = GuardedRobot(
                stage.robot, Guard(subject.anatomy, subject.calibration, pain=pain)
            )
            result = perform(SCENARIOS["humanoid"]["shoves"], stage, robot)
        assert table is None or pain.q.table() == table
        return result["overload"]

    assert overload(table) < overload(None) / 3


def test_ten_minutes_of_the_default_run(humanoid, calibration):
    robot = SimulatedRobot(humanoid, seed=7, engine="mujoco")
    robot.enable()
    task, hand = TaskLearner(humanoid), Hand(robot)
    guard, script = Guard(humanoid, calibration, task=task, pain=PainLearner(humanoid)), hand.play()
    pains, rewards = [], []
    for step, _ in enumerate(zip(wait(600), script, strict=False)):
        if hand.reward is not None:
            task.reward(robot.time, hand.reward)
            rewards.append(hand.reward)
        pains.append(guard.step(robot, robot.read())[0].pain)
        assert step % 50 or not robot.fallen
    assert (np.diff(pains * np.ones(1)) == -1).sum() > 30
    assert np.mean(pains) < 0.05
    assert task.q.values.argmax(axis=1).tolist() == [0, 1, 2, 3] * 2  # it goes where it is led
    assert np.mean(rewards) > 0.25  # friction hides the start of a lead, and some leads wholly


def test_a_taught_arm_reaches_new_targets_round_the_obstacle(robot, calibration):
    room = Classroom(robot, calibration, "default", seed=0)
    assert not room.trial(guided=False)[0]
    for _ in range(5):
        room.trial(guided=True)
    assert sum(room.trial(guided=False)[0] for _ in range(4)) >= 3
