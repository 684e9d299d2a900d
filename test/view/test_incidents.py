import time
from contextlib import closing

import numpy as np
from view.stage import record_blows

from colbag.logs.black_box.history import RECORDINGS
from colbag.web.robot import incidents as listing
from colbag.web.robot.incidents import Incidents


def soon(read):
    deadline = time.monotonic() + 120
    while not (value := read()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def test_the_newest_are_listed_and_a_plot_keeps_a_blow_of_one_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_INCIDENTS", 2)
    record_blows(tmp_path, ("hip", "knee"), 3)
    with closing(Incidents(tmp_path)) as incidents:
        newest, older = soon(incidents.rows)
        assert float(newest.key) > float(older.key)
        assert (newest.kind, newest.joints) == ("pain", ["knee"])
        plot = soon(lambda: incidents.plot(newest.key))
        assert list(plot.joints) == ["knee", "hip"]
        knee = plot.joints["knee"]
        assert max(knee) == 3.0
        assert abs(np.linspace(plot.start, plot.end, len(knee))[np.argmax(knee)]) < 0.05


def test_a_plot_that_cannot_be_had_says_why(tmp_path):
    record_blows(tmp_path, ("hip", "knee"), 2)
    deleted, broken = sorted((tmp_path / RECORDINGS).iterdir())
    deleted.unlink()
    broken.write_bytes(broken.read_bytes()[:300])
    with closing(Incidents(tmp_path)) as incidents:
        newest, older = soon(incidents.rows)
        assert "made room" in soon(lambda: incidents.plot(older.key)).problem
        assert broken.name in soon(lambda: incidents.plot(newest.key)).problem
        assert "no longer" in incidents.plot("../elsewhere").problem
