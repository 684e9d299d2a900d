from contextlib import closing

import pytest
from support.browser import chromium, open_page

VIEWPORT = {"width": 420, "height": 560}
# Drawing in software takes a whole processor at 60 frames a second.
FEW_FRAMES = """if (location.pathname === "/scene") {
  window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 500);
  window.cancelAnimationFrame = (timer) => clearTimeout(timer);
}"""


@pytest.fixture
def server():
    from colbag.web.robot.server import PageServer

    with closing(PageServer(0)) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    with chromium(webgl=True) as started:
        yield started


@pytest.fixture
def start(programs, calibrated, tmp_path):
    """Starts the robot's nodes or the view. Apart, the view need not yield a busy processor."""
    calibrated()
    config = tmp_path / "config.yaml"
    config.write_text("robot: {ros__parameters: {hand: false}}")

    def program(name, port=0, task="learner"):
        if name == "view":
            return programs.node("humanoid.robot_view", "-p", f"http_port:={port}")
        return programs.colbag("humanoid", "--no-view", "--config", config, "--task", task)

    return program


@pytest.fixture
def visit(browser):
    def open_at(address, viewport=VIEWPORT, *, scene=True):
        for context in browser.contexts:
            context.close()
        page = open_page(browser, "about:blank", viewport)
        page.add_init_script(FEW_FRAMES)
        if not scene:
            page.route("**/scene", lambda route: route.fulfill(body=""))
        page.goto(address)
        return page

    yield open_at
    for context in browser.contexts:
        context.close()
