"""One worker: keys, modes, rounds and recordings."""

import pytest
from dino.rig import TERMS, Desk
from msgspec.structs import replace

from colbag import storage
from colbag.errors import ColbagError
from colbag.teaching import DinoTeacher, SessionReader, SupervisedActorCritic
from colbag.teaching.classroom.controls import HIGH, LOW, PAUSE, SWITCH
from colbag.teaching.classroom.game import Game
from colbag.teaching.classroom.messages import Observation, Progress, Seat
from colbag.teaching.classroom.pace import Pace
from colbag.teaching.classroom.settings import GameSettings
from colbag.teaching.dino_scoring import dino_scores
from colbag.teaching.dino_teachers import Skill, human


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.game_session.close()


def test_the_key_that_starts_a_round_is_no_jump(desk):
    desk.tick(10)
    assert (desk.status.phase, desk.game.frame) == ("ready", 0)
    desk.hold(LOW)
    desk.tick(10)
    assert desk.status.phase == "playing"
    assert desk.game.dino.on_ground


@pytest.mark.parametrize(("button", "jump"), [(LOW, 1), (HIGH, 2)])
def test_a_tap_between_two_frames_jumps_in_the_next(desk, button, jump):
    desk.tap(PAUSE)
    desk.tap(button)
    desk.tick()
    assert desk.game.dino.action_in_force == jump


def test_a_learner_plays_what_keys_taught_it_and_grows_sure(desk):
    assert desk.status.unsure
    desk.play_round(cacti=30)
    desk.tap(SWITCH)
    sure = []
    for _ in range(600):  # the next round starts by itself
        desk.tick()
        sure.append(not desk.status.unsure)
    assert desk.status.in_control == "learner"
    assert desk.game.dino.cleared >= 5
    assert sum(sure) > len(sure) / 2


def test_a_player_who_steps_in_is_in_control_until_landing(desk):
    desk.play_round(cacti=30)
    desk.tap(SWITCH)
    desk.tick(30)
    desk.tap(PAUSE)
    desk.tick(2)
    desk.tap(LOW)
    desk.tick(20)
    assert (desk.status.in_control, desk.game.dino.on_ground) == ("player", False)
    desk.tick(12)
    assert desk.status.in_control == "learner"


@pytest.mark.parametrize("leaves", ["by closing the page", "by silence"])
def test_the_game_pauses_when_the_player_leaves(desk, leaves):
    desk.tap(PAUSE)
    desk.tick(5)
    if leaves == "by silence":
        desk.now += 3
    else:
        desk.game_session.press([], desk.now)
    desk.tick(200, attended=False)
    assert (desk.status.phase, desk.game.frame) == ("paused", 6)
    desk.tap(LOW)
    assert (desk.status.phase, desk.game.frame) == ("playing", 7)


def test_a_jump_just_too_late_does_not_start_the_next_round(desk):
    desk.play_round()
    desk.tap(LOW)
    desk.tick(5)
    assert desk.status.phase == "over"


@pytest.mark.parametrize(
    ("error", "jump_for", "fault"),
    [
        (9, {}, "late"),
        (-12, {}, "early"),
        (0, {2: 1}, "too low"),
        (0, {1: 2}, "too high"),
        (0, {1: 0, 2: 0}, "no jump"),
    ],
)
def test_the_player_is_told_what_went_wrong(desk, error, jump_for, fault):
    teacher = DinoTeacher(Skill(jitter=0, lateness=error, lapses=0))
    desk.tap(PAUSE)
    while desk.status.phase == "playing":
        assert not desk.status.fault
        meant = teacher(desk.game.dino.view())
        if jump := jump_for.get(meant, meant):
            desk.tap(jump - 1)
        desk.tick()
    assert desk.status.fault == fault
    desk.tap(LOW)  # just after the crash
    assert desk.status.fault == {"no jump": "late"}.get(fault, fault)


def test_a_late_player_is_told_so_and_the_learner_learns_all_the_same(desk):
    teacher = DinoTeacher(human(0.075), seed=1)
    for _ in range(10):
        desk.tick(30)
        desk.tap(PAUSE)
        while desk.status.phase == "playing":
            if jump := teacher(desk.game.dino.view()):
                desk.tap(jump - 1)
            desk.tick()
    assert desk.status.delay == pytest.approx(0.075, abs=0.03)
    learner = SupervisedActorCritic.from_model(desk.shared[-1].model)
    assert dino_scores(learner, [0], max_cacti=100) == [2000]


def test_a_newcomer_starts_slowly_but_not_in_a_study(desk, tmp_path):
    assert desk.status.pace == 0.6
    desk.play_round(cacti=2)
    assert 0.6 < desk.status.pace < 1
    desk.play_round(cacti=5)
    desk.play_round()
    assert desk.status.pace == 1
    assert Desk(tmp_path / "study", terms=replace(TERMS, session=1)).status.pace == 1


def test_an_observation_sent_twice_is_learned_from_once(desk):
    desk.tap(PAUSE)
    seen = desk.game.observation()
    answers = [desk.game_session.answer(seen, desk.now) for _ in range(3)]
    assert [desk.game.obey(answer) for answer in answers] == [True, False, False]
    while desk.status.phase == "playing":
        desk.tick()
    desk.tick(5)
    assert [one.frames for one in desk.shared[-1].rounds] == [desk.game.frame]


def test_a_restarted_game_counts_no_round_and_keeps_the_learner(desk):
    desk.play_round(cacti=3)
    desk.tick(30)
    desk.tap(PAUSE)
    desk.tick(20)
    desk.game = Game(GameSettings())
    desk.tick()
    assert (desk.status.phase, desk.shared[-1].finished, desk.shared[-1].best) == ("ready", 1, 60)


def test_a_session_allows_only_its_rounds_even_after_a_restart(tmp_path):
    terms = replace(TERMS, session=1, rounds=2)
    desk = Desk(tmp_path, terms=terms)
    for _ in range(3):
        desk.play_round()
    assert (desk.status.phase, desk.shared[-1].finished) == ("closed", 2)
    desk.game_session.close()
    desk = Desk(tmp_path, terms=terms)
    assert desk.status.phase == "closed"
    desk.game_session.sit(Seat(replace(terms, session=2)))
    desk.play_round(cacti=1)
    assert [(one.session, one.score) for one in desk.shared[-1].rounds] == [(1, 0), (1, 0), (2, 20)]
    desk.game_session.close()


def test_a_round_that_the_sessions_end_cuts_short_does_not_count(tmp_path):
    terms = replace(TERMS, session=1, rounds=5)
    desk = Desk(tmp_path, terms=terms)
    desk.tap(PAUSE)
    desk.tick(30)
    desk.game_session.sit(Seat(replace(terms, rounds=0)))
    desk.tick(200)
    assert (desk.status.phase, desk.game.frame, desk.shared[-1].finished) == ("closed", 0, 0)
    desk.game_session.close()


def test_the_recording_holds_every_frame(tmp_path):
    desk = Desk(tmp_path, max_cacti=4)
    desk.play_round(cacti=2)
    desk.play_round(cacti=4)
    desk.game_session.close()
    [path] = tmp_path.rglob("*.jsonl")
    steps = list(SessionReader(path))
    assert len(steps) == sum(one.frames for one in desk.shared[-1].rounds)
    assert sum(step.reward for step in steps) == 120
    assert all(step.taught for step in steps)
    assert [s.terminated for s in steps if s.terminated or s.truncated] == [True, False]


def test_a_damaged_learner_is_set_aside_for_the_rooms_copy(tmp_path, desk):
    desk.play_round(cacti=2)
    [path] = tmp_path.rglob("progress.json")
    path.write_bytes(cut := path.read_bytes()[:500])
    again = Desk(tmp_path, terms=None)
    again.game_session.sit(Seat(TERMS, desk.shared[-1]))
    assert storage.load(path, Progress).best == 40
    assert [file.read_bytes() for file in tmp_path.rglob("*.damaged")] == [cut]
    assert "progress.json" in again.warnings[0]


def test_a_seat_with_a_damaged_learner_is_refused(desk):
    desk.play_round(cacti=1)
    other = replace(desk.shared[-1], player="P-00000002")
    damaged = replace(other.model, members=[replace(other.model.members[0], actor=b"x")])
    with pytest.raises(ColbagError, match="damaged"):
        desk.game_session.sit(
            Seat(replace(TERMS, player=other.player), replace(other, model=damaged))
        )
    desk.play_round()
    assert (desk.shared[-1].player, desk.shared[-1].finished) == (TERMS.player, 2)


def test_an_observation_with_a_dino_that_stands_still_is_refused(desk):
    text = storage.encode(replace(desk.game.observation(), view=(100, 16, 36, 0, 0, 0)))
    with pytest.raises(ColbagError, match="view"):
        storage.decode(text, Observation, "observation")


def test_the_pace_makes_up_for_late_timers_but_not_for_a_long_stall():
    pace = Pace(60)

    def frames_at(now):
        return sum(pace.take(now) for _ in range(100))

    assert sum(frames_at(time) for time in (0.017, 0.06, 0.061, 0.1)) == 6
    assert frames_at(5.0) == 4
    pace.scale(0.5, 5.0)
    assert sum(frames_at(5 + tick / 60) for tick in range(1, 61)) == 30
