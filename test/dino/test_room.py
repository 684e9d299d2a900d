"""The room and the study, with real workers and real merges."""

import csv
import io
import json
from xml.etree import ElementTree

import psutil
import pytest
from dino.rig import Classroom, Desk
from msgspec.structs import replace

from colbag.cli.main import main
from colbag.errors import ColbagError
from colbag.teaching import SupervisedActorCritic
from colbag.teaching.classroom.controls import LOW, SWITCH
from colbag.teaching.classroom.export import EXPORTS
from colbag.teaching.classroom.merging import Merger
from colbag.teaching.classroom.messages import Request
from colbag.teaching.classroom.seating import Player
from colbag.teaching.classroom.settings import MAX_PLAYERS
from colbag.teaching.classroom.store import Store, classroom_folder
from colbag.teaching.classroom.study import next_group
from colbag.teaching.dino_scoring import dino_scores

# Recordings are left open wherever a test stands for a crash.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")
AWKWARD = ["<img src=x>", "=1+1", "../../etc", 'a,"b"', "玩家 一"]


def leave(room, desk):
    desk.held = []
    desk.tick()
    room.settle(4)


def test_each_player_has_a_learner_and_the_merge_is_an_agent_like_any_other(tmp_path):
    room = Classroom(tmp_path)
    room.join("Player 1").play_round(cacti=30)
    room.join("Player 2").play_round()
    room.settle()
    good, idle = (one.scores for one in room.roster.members)
    assert (good.best, good.learner, idle.best, idle.learner) == (600, 200, 0, 0)
    weights = room.roster.integration.weights
    assert weights["Player 1"] > weights["Player 2"]
    actor = SupervisedActorCritic.load(room.ledger.actor_path)
    assert dino_scores(actor, range(3), max_cacti=10) == [200] * 3


def test_a_name_belongs_to_its_browser_until_the_host_unlocks_it(tmp_path):
    room = Classroom(tmp_path)
    room.join("Player 1")
    assert "taken" in room.ask("join", " player  1", key="another").refusal
    assert room.ask("identify", "Player 1", key="another").refusal
    room.ask("unlock", "Player 1")
    assert room.ask("join", "player 1", key="another").name == "Player 1"
    assert "taken" in room.ask("join", "Player 1").refusal
    assert room.ask("join", "Player 1", trusted=True).name == "Player 1"


@pytest.mark.parametrize(
    "name",
    [
        "",
        "  ",
        "x" * 25,
        "a\0b",
        "a\u202eb",
        "\u200b",
        "\u3164",
        "a\u2800",
        "\u200d",
        "\ufe0f\u0301",
    ],
)
def test_names_that_cannot_be_read_are_refused(tmp_path, name):
    room = Classroom(tmp_path, workers=1)
    assert "visible characters" in room.ask("join", name).refusal
    assert not room.roster.members


def test_joiners_may_shape_a_name_but_make_no_second_one(tmp_path):
    room = Classroom(tmp_path)
    for name in ("بازی\u200cکن", "👩\u200d🚀"):
        assert room.ask("join", name).name == name
    assert "taken" in room.ask("join", "بازیکن").refusal


def test_a_page_that_asks_by_itself_takes_no_name_that_it_has_lost(tmp_path):
    room = Classroom(tmp_path)
    room.join("Player 1")
    assert room.ask("join", "Player 1", returning=True).name
    for verb in ("unlock", "remove"):
        assert "Player 1 is" in room.ask(verb, "Player 1").notice
        assert "no such player" in room.ask("join", "Player 1", returning=True).refusal
    assert not room.roster.members


def test_a_full_room_gives_away_only_the_seat_of_one_who_left(tmp_path):
    room = Classroom(tmp_path, workers=1)
    desk = room.join("Player 1")
    desk.play_round(cacti=2)
    room.settle(4)
    assert room.ask("join", "Player 2").later
    leave(room, desk)
    room.join("Player 2").play_round(cacti=1)
    leave(room, desk)
    room.join("Player 1").play_round()
    room.settle()
    assert [(one.scores.rounds, one.scores.best) for one in room.roster.members] == [
        (2, 40),
        (1, 20),
    ]


def test_the_number_of_players_is_limited(tmp_path):
    room = Classroom(tmp_path, workers=1)
    for number in range(MAX_PLAYERS):
        room.ledger.players[f"P-{number:08}"] = Player(f"P-{number:08}", f"Player {number}", "key")
    assert f"at most {MAX_PLAYERS}" in room.ask("join", "One more").refusal


def test_a_player_whose_worker_is_gone_goes_on_at_another(tmp_path):
    room = Classroom(tmp_path)
    first = room.join("Player 1")
    first.play_round(cacti=3)
    room.settle()
    room.cut_off.add(first.name)
    room.settle(11)
    assert "Player 1" in room.roster.integration.weights
    second = room.join("Player 1")
    assert second is not first
    assert second.shared[-1] == first.shared[-1]


def test_a_round_that_the_room_never_heard_of_survives_a_crash_of_everything(tmp_path):
    room = Classroom(tmp_path)
    room.join("Player 1").play_round(cacti=1)
    room.settle()
    room.join("Player 1").play_round(cacti=3)
    scores = Classroom(tmp_path).member("Player 1").scores
    assert (scores.rounds, scores.best) == (2, 60)


def test_a_worker_can_change_only_its_own_players_learner_and_only_to_a_sound_one(tmp_path):
    room = Classroom(tmp_path)
    desk, other = room.join("Player 1"), room.join("Player 2")
    desk.play_round(cacti=1)
    room.settle()
    kept = desk.shared[-1]
    newer = replace(kept, revision=99, best=999)
    room.room.submit(other.name, newer)
    member = replace(kept.model.members[0], actor=b"x")
    with pytest.raises(ColbagError, match="damaged"):
        room.room.submit(desk.name, replace(newer, model=replace(kept.model, members=[member])))
    assert room.ledger.learners[kept.player] == kept


def test_a_gamepad_gets_a_seat_and_a_removed_players_page_does_not(tmp_path):
    room = Classroom(tmp_path)
    desk = room.join("Player 1")
    desk.play_round()
    room.desks["/worker_2"].game_session.press([0, 0], room.desks["/worker_2"].now)
    room.ask("remove", "Player 1")
    desk.tap(LOW)
    room.settle()
    assert [one.scores.name for one in room.roster.members] == ["worker_2"]
    assert desk.status.phase == "vacant"


def test_a_simulated_teacher_leaves_a_persons_learner_alone(tmp_path):
    room = Classroom(tmp_path, workers=1)
    room.join("Player 1").play_round(cacti=1)
    room.settle()
    terms = room.room.seat("/worker_1").terms
    desk = room.desks["/worker_1"] = Desk(tmp_path / "worker_1", terms=terms, teacher="blind")
    assert desk.status.phase == "vacant"
    room.settle()
    desk.tick(1000)
    room.settle()
    assert room.member("Simulated worker_1").scores.rounds > 0
    assert room.member("Player 1").scores.rounds == 1


def test_a_damaged_room_is_refused_by_name(tmp_path):
    room = Classroom(tmp_path)
    room.join("Player 1")
    room.ledger.register_path.write_text("{")
    with pytest.raises(ColbagError, match=r"room\.json"):
        Classroom(tmp_path)


def test_a_failed_save_is_told_and_the_next_is_tried(tmp_path):
    room, warnings = Classroom(tmp_path), []
    store = Store(tmp_path / "store", warnings.append)
    (tmp_path / "file").touch()
    store.save(tmp_path / "file" / "room.json", room.ledger.register())
    store.save(tmp_path / "room.json", room.ledger.register())
    with pytest.raises(ColbagError, match="another colbag"):
        Store(tmp_path / "store", warnings.append)
    store.close()
    assert "cannot be saved" in warnings[0]
    assert (tmp_path / "room.json").exists()


def test_the_merging_process_is_replaced_when_it_dies(tmp_path):
    room = Classroom(tmp_path)
    room.join("Player 1").play_round(cacti=30)
    room.settle()
    before = set(psutil.Process().children())
    merger = Merger(room.settings)
    try:
        [child] = set(psutil.Process().children()) - before
        doomed = merger.merge(room.ledger.learners)
        child.kill()
        with pytest.raises(ColbagError, match="merging process ended"):
            doomed.result()
        assert merger.merge(room.ledger.learners).result().integration.score == 200
    finally:
        merger.close()
    assert set(psutil.Process().children()) == before


def test_sixteen_players_make_the_papers_groups():
    players = []
    for number in range(16):
        players.append(Player("", str(number), "", next_group(players, 6 / 16)))
    assert [player.group for player in players].count("control") == 6


def test_a_study_runs_the_protocol_across_a_restart(tmp_path):
    settings = {"study": True, "rounds": 2}
    room = Classroom(tmp_path, **settings)
    first, second = room.join("Player 1"), room.join("Player 2")
    assert (room.roster.method, first.game_session.terms.method) == ("paper", "paper")
    assert [one.group for one in room.roster.members] == ["feedback", "control"]
    assert "play as Player 2" in room.ask("join", "Player 3", key="key of Player 2").refusal
    assert "Nobody has finished" in room.ask("end_session", session=1).refusal
    for desk in (first, first, second):
        desk.play_round(cacti=2)
    room.settle()
    assert (room.roster.stage.phase, room.roster.integration) == ("training", None)
    assert room.ask("start_session", session=2).refusal
    second.play_round(cacti=1)
    room.settle()

    room = Classroom(tmp_path, **settings)
    assert (room.roster.stage.phase, room.roster.integration.session) == ("feedback", 1)
    assert room.ledger.actor is not None
    assert not room.ask("start_session", session=2).refusal
    assert room.ask("end_session", session=1).refusal  # a second click, or a stale page
    room.join("Player 1").play_round(cacti=3)
    room.settle()
    room.ask("end_session", session=2)
    assert room.roster.stage.phase == "done"
    rows = list(csv.DictReader(io.StringIO(EXPORTS["sessions.csv"](room.ledger.record()))))
    assert sorted((r["group"], r["session"], r["rounds"], r["training_score"]) for r in rows) == [
        ("control", "1", "2", "40"),
        ("feedback", "1", "2", "40"),
        ("feedback", "2", "1", "60"),
    ]
    assert all(float(row["test_score"]) >= 0 for row in rows)


@pytest.mark.parametrize("trusted", [False, True])
def test_a_control_player_gets_no_other_name(tmp_path, trusted):
    room = Classroom(tmp_path, study=True)
    room.join("Player 1").play_round()
    room.join("Player 2")
    control = {"key": "key of Player 2", "trusted": trusted}
    for name in ("Player 1", "Player 3"):
        assert "play as Player 2" in room.ask("join", name, **control).refusal
    assert "taken" in room.ask("join", "Player 1", key="new", trusted=trusted).refusal
    room.ask("unlock", "Player 1")
    assert "play as Player 2" in room.ask("join", "Player 1", **control).refusal
    room.ask("end_session", session=1)
    assert "no new players" in room.ask("join", "Player 3", trusted=trusted).refusal


def test_a_round_that_the_learner_plays_in_is_not_the_players(tmp_path):
    room = Classroom(tmp_path, study=True, rounds=2, method="default")
    desk = room.join("Player 1")
    desk.play_round(cacti=12)
    desk.tap(SWITCH)
    desk.tick(1500)
    assert desk.game.dino.cleared > 12
    desk.tap(SWITCH)
    desk.tick(200)  # the player takes over, and crashes
    room.settle()
    scores = room.member("Player 1").scores
    assert (room.roster.stage.phase, scores.session_rounds, scores.best) == ("training", 1, 240)
    sessions, rounds = (
        list(csv.DictReader(io.StringIO(EXPORTS[name](room.ledger.record()))))
        for name in ("sessions.csv", "rounds.csv")
    )
    assert [(r["rounds"], r["training_score"], r["learner_rounds"]) for r in sessions] == [
        ("1", "240", "1")
    ]
    assert [row["played_by"] for row in rounds] == ["player", "learner"]


def test_a_removed_player_leaves_the_merge_and_every_disk(tmp_path):
    settings = {"study": True, "rounds": 1, "method": "default"}
    room = Classroom(tmp_path, **settings)
    stays, goes = room.join("Player 1"), room.join("Player 2")
    stays.play_round(cacti=1)
    goes.play_round(cacti=20)
    room.settle()
    gone = goes.game_session.terms.player
    (tmp_path / "workers" / "not_running" / gone).mkdir(parents=True)
    assert room.roster.stage.phase == "feedback"
    room.cut_off.add(goes.name)
    room.ask("remove", "Player 2")
    assert room.roster.integration.weights == {"Player 1": 1}
    assert SupervisedActorCritic.load(room.ledger.actor_path).to_model() == stays.shared[-1].model
    assert gone not in room.ledger.tests[1]
    assert [path.parent.name for path in tmp_path.rglob(f"{gone}*")] == ["worker_2"]
    Classroom(tmp_path, **settings)  # its worker is back
    assert not list(tmp_path.rglob(f"{gone}*"))


def test_a_merge_that_began_before_a_removal_is_not_shown(tmp_path):
    room = Classroom(tmp_path)
    for desk in [room.join(name) for name in ("Player 1", "Player 2")]:
        desk.play_round(cacti=1)
        room.room.submit(desk.name, desk.shared[-1])
    room.room.update(room.now + 9)
    room.room.serve(Request(0, "remove", "Player 2"), room.now + 9)
    room.room.update(room.now + 9)
    assert room.ledger.actor is None
    room.settle(12)
    assert len(room.ledger.integration.weights) == 1


def test_a_sessions_end_shows_the_latest_merge_without_waiting_for_the_final_one(tmp_path):
    room = Classroom(tmp_path, study=True)
    room.join("Player 1").play_round(cacti=2)
    room.settle()
    assert room.roster.integration is None
    room.room.serve(Request(0, "end_session", session=1), room.now)
    assert (room.roster.stage.phase, room.roster.integration.session) == ("merging", 1)
    assert not room.ledger.tests
    room.settle()
    assert (room.roster.stage.phase, list(room.ledger.tests)) == ("feedback", [1])


def test_names_reach_no_export_and_no_file_name(tmp_path, capsys):
    assert main(["dino", "--export", str(tmp_path / "out")]) == 1
    assert "no study has a finished round" in capsys.readouterr().err
    folder = classroom_folder("")
    room = Classroom(folder, workers=len(AWKWARD), study=True, rounds=1)
    for desk in [room.join(name) for name in AWKWARD]:
        desk.play_round(cacti=1)
    room.settle()
    assert main(["dino", "--export", str(tmp_path / "out"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["players"] == len(AWKWARD)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "room.json"]
    for path in files:
        assert not any(name in f"{path}{path.read_text()}" for name in AWKWARD)
    assert len((tmp_path / "out" / "rounds.csv").read_text().splitlines()) == 1 + len(AWKWARD)
    lines = [
        len(ElementTree.parse(tmp_path / "out" / name).findall(".//{*}circle"))
        for name in ("figure7.svg", "figure8.svg")
    ]
    assert lines == [2 * 3, 2 * 2]  # two panels for each player of the group
