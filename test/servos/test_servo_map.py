"""A servo map is edited by hand, so each mistake in it is named."""

import re

import pytest
from servos.rig import wiring

from colbag.errors import ColbagError
from colbag.robots.servos.servo_map import load_map, save_map


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        ("id: 2,", "id: 7,", "2 servos have the id 7"),
        ("joint: roll", "joint: elbow", "2 servos have the joint elbow"),
        ("direction: -1", "direction: 0", "direction"),
        ("XM430-W350", "RX-64", "the model RX-64 is unknown"),
        ("XM430-W350", "sts3215", "cannot share a bus"),
        ("lower: -1.2", "lower: 1.3", "`lower` must be below `upper`"),
        ("upper: 0.4", "upper: 90", "upper"),
        ("upper: 0.4", "upper: .nan", "upper"),
        ("offset: 1700", "ofset: 1700", "ofset"),
        ("1000000", "123456", "not at 123456"),
    ],
)
def test_a_bad_map_is_refused_with_its_name(tmp_path, before, after, complaint):
    path = tmp_path / "bad.yaml"
    save_map(path, wiring("dynamixel"))
    assert load_map(path) == wiring("dynamixel")
    path.write_text(path.read_text().replace(before, after))
    with pytest.raises(ColbagError, match=f"bad.yaml: .*{re.escape(complaint)}"):
        load_map(path)
