"""What the manual quotes is still there: messages, links, files, options and one worked joint."""

import ast
import re
import shlex
from pathlib import Path

import pytest
from support.manual import blocks_of

from colbag.cli.main import build_parser
from colbag.pain.calibration import Calibration, JointCalibration
from colbag.pain.levels import thresholds
from colbag.pain.settings import PainSettings
from colbag.robots.rigid_body import empty_tree
from colbag.ros.humanoid.graph import nodes

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def texts_in(path):
    """Yield a module's strings, with a mark for each value that is filled in. Docstrings aside."""
    tree = ast.parse(path.read_text())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in set(ast.walk(tree)) - docstrings:
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_each_message_in_troubleshooting_is_in_the_source():
    modules = [*(ROOT / "src").rglob("*.py"), ROOT / "tools/check_platform.py"]
    source = "\n".join(text for path in modules for text in texts_in(path))
    cells = re.findall(r"^\| (`.*?`) \|", (DOCS / "troubleshooting.md").read_text(), re.MULTILINE)
    messages = [message for cell in cells for message in re.findall("`(.*?)`", cell)]
    assert len(messages) > 40
    patterns = {message: ".*".join(map(re.escape, message.split("…"))) for message in messages}
    assert [message for message in messages if not re.search(patterns[message], source)] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_the_map_names_real_files():
    paths = re.findall(r"`(?!src/)([a-z_]+/[a-z0-9_/.]*)`", (DOCS / "code.md").read_text())
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "src/colbag" / path).exists()] == []


def test_commands_have_the_options_that_are_shown():
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", "")
    blocks = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    commands = re.findall(r"^ *colbag (.*)", blocks, re.MULTILINE)
    assert len(commands) > 20
    for command in commands:
        words = shlex.split(command, comments=True)
        assert build_parser(words).parse_args(words)


def test_the_worked_joint_has_the_thresholds_that_are_printed():
    page = (DOCS / "pain.md").read_text()
    measured = re.search(r"μ = ([\d.]+), σ = ([\d.]+), t = ([\d.]+), F = ([\d.]+)", page)
    mean, deviation, touch, full = map(float, measured.groups())
    joint = JointCalibration("", mean, deviation, touch, 1, 1, None, None, None, full, None, False)
    tree = (table.tolist() for table in empty_tree())
    calibration = Calibration("", 0.01, [joint], [[1.0]], [[0.0]], [], *tree)
    rows = re.findall(r"^\| sensitivity (\d+) \|.*\| ([\d.]+) \|$", page, re.MULTILINE)
    assert len(rows) == 3
    for sensitivity, printed in rows:
        [threshold] = thresholds(calibration, PainSettings(sensitivity=float(sensitivity)))
        assert threshold == pytest.approx(float(printed), abs=5e-4)


def test_the_tuning_file_leaves_the_elbow_as_it_was(tmp_path):
    (path := tmp_path / "gentle.yaml").write_text(blocks_of("tuning.md", "yaml"))
    specs = {spec.name: spec.parameters for spec in nodes("", path, False, {})}
    settings = PainSettings(**specs["pain_sensor"])
    assert settings.sensitivities(["elbow_flex", "wrist_flex"]).tolist() == [1, 2]
    assert specs["action_adjuster"]["press_limit"] == 0.3
