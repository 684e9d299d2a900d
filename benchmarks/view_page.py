"""Keep a robot view open: ``view_page.py ADDRESS sockets|chromium``. Prints once it shows pain."""

import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

ASK_EVERY = 0.1  # s, as in page.js


def sockets(address):
    """Ask for and read all that the page does, and draw nothing."""
    from view.panel import ask, open_scene, open_socket

    scene = open_scene(address)
    threading.Thread(target=lambda: all(scene), daemon=True).start()
    panel, revision, shown = open_socket(address), -1, False
    while True:
        answer = ask(panel, revision=revision)
        revision = answer["revision"]
        if answer["status"]["level"] == "pain" and not shown:
            shown = True
            print(flush=True)
        time.sleep(ASK_EVERY)


def chromium(address):
    from support import browser

    with browser.chromium(webgl=True) as started:
        page = browser.open_page(started, address)
        page.frame_locator("#scene").locator("canvas").first.wait_for()
        page.wait_for_selector("body[data-level=pain]")
        page.wait_for_timeout(5000)  # until the shaders are compiled
        print(flush=True)
        page.wait_for_event("close", timeout=0)


if __name__ == "__main__":
    {"sockets": sockets, "chromium": chromium}[sys.argv[2]](sys.argv[1])
