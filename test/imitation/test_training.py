import json
import os
import re
import shutil
import subprocess
import sys
import tracemalloc

import gymnasium
import numpy as np
import pytest
import safetensors.torch
import torch
from imitation.made_up_logs import log, random_round, write_games, write_session
from sklearn.metrics import accuracy_score, f1_score

from colbag.cli.main import main
from colbag.errors import ColbagError
from colbag.imitation import sessions, training
from colbag.imitation.dataset import Catalogue, split
from colbag.imitation.evaluation import evaluate
from colbag.imitation.model import Model
from colbag.imitation.network import collate
from colbag.imitation.sources import recipe_for
from colbag.imitation.teacher import NetworkTeacher
from colbag.teaching.sessions import SessionWriter


@pytest.fixture(scope="module")
def mahjong(tmp_path_factory):
    """A folder of games whose players throw their highest tile, and a model trained on them."""
    folder = tmp_path_factory.mktemp("mahjong")
    games = write_games(folder / "games", range(40))
    training.train([games], folder / "model", epochs=4)
    return games, folder / "model"


@pytest.fixture(scope="module")
def session_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    training.train([write_session(folder / "a.jsonl", 0, rounds=12)], folder / "model")
    return folder / "model"


def colbag(capsys, *words):
    status = main(["imitate", *map(str, words), "--json"])
    out, err = capsys.readouterr()
    return json.loads(out) if status == 0 else None, err


def test_the_figures_agree_with_scikit_learn(mahjong, tmp_path, capsys):
    unseen = write_games(tmp_path / "unseen", range(100, 105))
    result, _ = colbag(capsys, "evaluate", unseen, "-m", mahjong[1])
    model = Model.load(mahjong[1])
    episodes = [e for f in unseen.iterdir() for e in model.recipe.reader(f)[0].episodes()]
    batch, played = collate(episodes, model.network.device)
    logits, played = model.network.eval()(batch)[0].detach().cpu().numpy(), played.cpu().numpy()
    assert result["accuracy"] == pytest.approx(accuracy_score(played, logits.argmax(1)))
    assert result["macro_f1"] == pytest.approx(f1_score(played, logits.argmax(1), average="macro"))
    discards = played < 34
    right = logits[discards, :34].argmax(1) == played[discards]
    assert result["discard_accuracy"] == pytest.approx(right.mean())
    assert right.mean() > 0.3  # chance is under 0.1


def test_games_that_were_trained_on_are_left_out_under_any_name(mahjong, tmp_path):
    games, model = mahjong
    shutil.copytree(games, tmp_path / "copies")
    result = evaluate([games, tmp_path / "copies"], model)
    assert (result["games"], result["training_games_left_out"]) == (2, 38)


def test_the_split_ignores_order_and_keeps_a_game_to_train_on():
    assert split([5, 3, 9]) == split([9, 5, 3]) == ([5, 9], [3])
    assert split([4]) == ([4], [])


def test_bad_files_are_skipped_named_and_counted(tmp_path, capsys):
    games = write_games(tmp_path / "games", range(3))
    (games / "cut.xml").write_text(log(random_round(9))[:200])
    (games / "three.mjlog").write_text(log(random_round(8), rules=185))
    output = tmp_path / "model"
    result, err = colbag(capsys, "train", games, "-o", output, "--epochs", 1, "--method", "paper")
    assert (result["training_games"], result["held_out_games"], result["skipped"]) == (2, 1, 2)
    assert "cut.xml: broken XML" in err
    assert "three.mjlog: a three-player game" in err


def test_games_without_a_usable_row_give_no_model(tmp_path):
    (tmp_path / "a.xml").write_text(log(random_round(0).replace("<RYUU", "<BYE/><RYUU")))
    with pytest.raises(ColbagError, match="no row to learn from"):
        training.train([tmp_path], tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    games = [write_games(tmp_path / "games", range(5))]
    monkeypatch.setattr(training, "GAMES_IN_MEMORY", 2)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
    training.train(games, tmp_path / "whole", epochs=2)
    save = Model.save

    def save_and_stop(model, path):
        save(model, path)
        if (model.description.epochs_done, model.description.files_done) == (1, 2):
            raise KeyboardInterrupt

    monkeypatch.setattr(Model, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        training.train(games, tmp_path / "resumed", epochs=2)
    training.train(games, tmp_path / "resumed", epochs=2)
    whole, resumed = (safetensors.torch.load_file(tmp_path / name) for name in ("whole", "resumed"))
    torch.testing.assert_close(whole, resumed, rtol=0, atol=0)


def test_another_model_is_replaced_only_on_request(mahjong, tmp_path, capsys):
    output = shutil.copy(mahjong[1], tmp_path / "model")
    words = "train", write_games(tmp_path / "games", [200]), "-o", output, "--epochs", 1
    assert "other games" in colbag(capsys, *words)[1]
    assert output.read_bytes() == mahjong[1].read_bytes()
    assert colbag(capsys, *words, "--restart")[0]["training_games"] == 1


def test_reading_needs_no_more_memory_for_more_games(tmp_path):
    def peak(count):
        files = list(write_games(tmp_path / str(count), range(count)).iterdir())
        tracemalloc.start()
        for game in Catalogue(recipe_for("tenhou", "default").reader).scan(files):
            game.episodes()
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(40) < 1.5 * peak(4)


@pytest.mark.parametrize("damage", ["cut", "foreign", "nan", "shape"])
def test_a_damaged_model_is_refused(mahjong, tmp_path, damage):
    path = tmp_path / "bad"
    with safetensors.safe_open(mahjong[1], "pt") as file:
        metadata, tensors = file.metadata(), safetensors.torch.load_file(mahjong[1])
    changes = {"nan": torch.full((128,), torch.nan), "shape": torch.zeros(3)}
    tensors["network.dense.bias"] = changes.get(damage, tensors["network.dense.bias"])
    data = safetensors.torch.save(tensors, None if damage == "foreign" else metadata)
    path.write_bytes(data[:-100] if damage == "cut" else data)
    with pytest.raises(ColbagError, match="bad: damaged, or not a colbag imitation model"):
        Model.load(path)


def test_sources_and_methods_are_not_mixed(mahjong, session_model, tmp_path, capsys):
    games, model = mahjong
    session = write_session(tmp_path / "a.jsonl", 1)
    assert "not from both" in colbag(capsys, "train", games, session, "-o", tmp_path / "m")[1]
    assert "learned from sessions" in colbag(capsys, "evaluate", games, "-m", session_model)[1]
    assert "--method default" in colbag(capsys, "evaluate", games, "-m", model, "--method=paper")[1]
    with pytest.raises(ColbagError, match="cannot teach"):
        NetworkTeacher(model)


def test_a_network_learns_a_session_and_then_teaches(session_model, tmp_path):
    assert evaluate([write_session(tmp_path / "b.jsonl", 1)], session_model)["accuracy"] > 0.9
    teacher = NetworkTeacher(session_model)
    assert [teacher(seen) for seen in [(900, 0.1), (100, 0.9)] * 15] == [6, 5] * 15
    with pytest.raises(ColbagError, match="made for the observation space"):
        NetworkTeacher(session_model, gymnasium.make("CartPole-v1"))


def test_only_taught_steps_are_learned_in_unbroken_windows(tmp_path):
    spaces = gymnasium.spaces.Box(0, 99, (1,)), gymnasium.spaces.Discrete(2)
    with SessionWriter(tmp_path / "a.jsonl", *spaces) as session:
        for step in range(40):
            session.write([step], 1, not 25 <= step < 30, 0.0, terminated=step == 34)
    games = sessions.read_games(tmp_path / "a.jsonl")
    windows = [[e.observations[[0, -1], 0].tolist() for e in game.episodes()] for game in games]
    assert windows == [[[0, 19], [20, 24], [30, 34]], [[35, 39]]]


def test_sessions_of_other_spaces_are_skipped(session_model, tmp_path):
    write_session(tmp_path / "a.jsonl", 1)
    write_session(tmp_path / "b.jsonl", 2, actions=gymnasium.spaces.Discrete(9))
    write_session(tmp_path / "c.jsonl", 3, actions=gymnasium.spaces.Box(-1, 1, (1,), np.float32))
    other, continuous = evaluate([tmp_path], session_model)["skipped_because"]
    assert "b.jsonl: made for the action space" in other
    assert "c.jsonl: its actions are continuous" in continuous


def test_a_missing_extra_is_named(tmp_path):
    program = """
import sys
sys.modules.update(torch=None, sklearn=None)
from colbag.cli.main import main
assert main("imitate train a -o b".split()) == 1
for name in ("tdts", "touch", "pretraining"):
    assert main(["experiment", name]) == 1
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    extras = [line.split("colbag[")[1].split("]")[0] for line in done.stderr.splitlines()]
    assert extras == ["imitation", "tdts", "tdts", "imitation"]


@pytest.mark.parametrize(("chosen", "spins"), [({}, False), ({"OMP_WAIT_POLICY": "ACTIVE"}, True)])
def test_waiting_threads_leave_their_core_to_others_unless_the_user_says_otherwise(chosen, spins):
    command = [sys.executable, "-c", "import colbag.imitation.training"]
    settings = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    settings |= {"OMP_DISPLAY_ENV": "VERBOSE", **chosen}
    shown = subprocess.run(command, env=settings, capture_output=True, text=True, check=True).stderr
    assert (int(re.search(r"GOMP_SPINCOUNT = '(\d+)'", shown)[1]) > 0) == spins
