"""``colbag humanoid`` with nothing compiled yet."""

import os
import sys

import pytest
from playwright.sync_api import expect
from view.looking import FALSE_ALARM, RECORD
from view.panel import printed_address, replayed

COMPILING_MS = 900_000  # a minute of one processor, on a computer that may be very busy


@pytest.mark.timeout(1200)
def test_it_shows_the_robot_and_its_progress_and_never_a_fault(
    programs, calibrated, visit, tmp_path
):
    calibrated()  # benchmarks/bench_view.py also waits for a first calibration
    config, cache = tmp_path / "config.yaml", tmp_path / "cache"
    config.write_text("/**: {ros__parameters: {hand: false, http_port: 0}}")
    words = (sys.executable, "-m", "colbag", "humanoid", "--config", config)
    program = programs.start(*words, env={**os.environ, "XDG_CACHE_HOME": str(cache)})
    address = printed_address(program)
    page = visit(address, scene=False)
    page.evaluate(RECORD)
    expect(page.locator("#step")).to_contain_text("step 2 of 2")
    assert any(message["type"] == "MeshMessage" for message in replayed(address))

    expect(page.locator("#headline")).to_have_text("No pain", timeout=COMPILING_MS)
    page.click("button[value=push]")  # the reflex must have nothing left to compile
    expect(page.locator("#events li").first).to_be_attached()
    seen = page.evaluate("[...seen]")
    assert "Starting" in seen
    assert not list(filter(FALSE_ALARM.search, seen))
    assert any(cache.rglob("*.nbc"))
    assert not page.errors
