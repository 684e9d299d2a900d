"""The Dino studio with a full class: 15 simulated players on WebSockets and one in Chromium.

The players, the browser and `colbag dino` all share this machine's cores.
"""

import asyncio
import os
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import numpy as np
import psutil
from dino.visitors import NO_BUTTON, Socket, enrol, join, links
from harness import Row, at_least, at_most, reported
from support.browser import LAPTOP, NO_BROWSER, chromium, find_browser
from support.programs import running_programs

from colbag.envs.dino_game import DINO_WIDTH, FRAMES_PER_SECOND
from colbag.teaching import DinoTeacher
from colbag.teaching.classroom.controls import PAUSE, SWITCH
from colbag.teaching.classroom.settings import RoomSettings

CLASS = 16
HOUR = 3600 * FRAMES_PER_SECOND

# The M key takes the path of a jump, but can be pressed many times a second. A frame counts as
# drawn when the browser has finished the rendering step in which the page painted it.
STOPWATCH = """() => {
  window.watch = { delays: [], integrated: null };
  let pressed = null;
  addEventListener("keydown", (event) => {
    const { watching, phase } = fingers.screen.status;
    if (event.code === "KeyM" && !pressed) pressed = { at: event.timeStamp, watching, phase };
  }, true);
  const rendered = (note) => scheduler.postTask(note, { priority: "user-blocking" });
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (draw) => request(() => {
    draw();
    const { status, integrated } = fingers.screen;
    if (integrated) rendered(() => (watch.integrated ??= Date.now() / 1000));
    if (!pressed || !status || status.watching === pressed.watching) return;
    const { at, phase } = pressed;
    pressed = null;
    if (phase === "playing") rendered(() => watch.delays.push(performance.now() - at));
  });
}"""


class Pupil(Socket):
    """A simulated player, who counts the frames played and times its own switches of mode."""

    def __init__(self, connection):
        super().__init__(connection)
        self.frames, self.seconds, self.delays = 0, 0.0, []
        self.teacher = self._switched = None
        self._heard = self._frame = 0

    def hear(self, kind, content):
        super().hear(kind, content)
        if kind != "screen" or not (status := content["status"]):
            return
        now, frame = time.perf_counter(), content["frame"]
        if status["phase"] == "playing" and frame > self._frame > 0:
            self.frames += frame - self._frame
            self.seconds += now - self._heard
        self._heard, self._frame = now, frame * (status["phase"] == "playing")
        if self._switched and status["watching"] != self._switched[1]:
            self.delays.append(now - self._switched[0])
            self._switched = None
        ahead = [cactus for cactus in content["cacti"] if sum(cactus[:2]) + DINO_WIDTH > 0]
        if self.teacher and ahead:
            view = (*ahead[0], content["speed"], content["altitude"], 0.0)
            if jump := self.teacher(view):
                self._pressing = asyncio.ensure_future(self.tap(jump - 1))

    async def switch(self):
        status = self.latest["screen"]["status"]
        self._switched = time.perf_counter(), status["watching"]
        await self.tap(SWITCH)
        await self.until("screen", lambda _: self._switched is None)

    async def attend(self, done):
        while not done():
            status = self.latest["screen"]["status"]
            if status and status["phase"] in ("ready", "paused", "over"):
                await self.tap(PAUSE)
            await self.send("buttons", buttons=NO_BUTTON)
            await asyncio.sleep(0.4)


async def seated(session, link, names):
    pupils = [await Pupil.open(session, link, name=name) for name in names]
    for pupil in pupils:
        await pupil.until("screen", lambda s: s["status"] and s["status"]["phase"] != "vacant")
    return pupils


@contextmanager
def studio(settings: RoomSettings, taught_rounds: int, parameters: str = "{}"):
    with tempfile.TemporaryDirectory() as folder, running_programs(Path(folder)) as programs:
        os.environ["COLBAG_HOME"] = folder
        names = enrol(settings, CLASS, taught_rounds)
        (config := Path(folder, "dino.yaml")).write_text(f"dino: {{ros__parameters: {parameters}}}")
        options = ["--method", settings.chosen_method, *["--study"] * settings.study]
        program = programs.colbag("dino", "--http-port", 0, "--config", config, *options)
        yield psutil.Process(program.process.pid), *links(program), names
        program.stop()


def lesson(method: str, seconds: float) -> Iterator[Row]:
    """A study's session, which the host ends while everyone plays."""
    state = {"playing": False, "keys_done": False}

    async def classmates(link, host_link, names):
        async with aiohttp.ClientSession() as session:
            pupils = await seated(session, link, names)
            host = await Socket.open(session, host_link, "host")
            await host.until(
                "standing", lambda s: all(p["learner"] is not None for p in s["board"]["players"])
            )
            for seed, pupil in enumerate(pupils):
                pupil.teacher = DinoTeacher(seed=seed)
            state["playing"] = True
            await asyncio.gather(*(pupil.attend(lambda: state["keys_done"]) for pupil in pupils))
            rate, ended = min(pupil.frames / pupil.seconds for pupil in pupils), time.time()
            await host.send("command", verb="end_session", session=1)
            await host.until("standing", lambda s: s["stage"]["phase"] == "feedback")
            return rate, ended, time.time()

    settings = RoomSettings(study=True, method=method)
    with (
        studio(settings, 10) as (process, link, host_link, names),
        chromium() as browser,
        ThreadPoolExecutor(1) as thread,
    ):
        page = join(browser, link, names[0], LAPTOP)
        others = thread.submit(asyncio.run, classmates(link, host_link, names[1:]))
        try:
            page.get_by_text("Ready").wait_for()
            page.evaluate(STOPWATCH)
            while not (state["playing"] or others.done()):
                time.sleep(0.05)
            page.evaluate("fingers.teaching = true")
            started, used = time.monotonic(), sum(process.cpu_times()[:2])
            while (elapsed := time.monotonic() - started) < seconds:
                time.sleep(random.uniform(0.05, 0.08))
                page.keyboard.press("m")
            cores = (sum(process.cpu_times()[:2]) - used) / elapsed
            delays = page.evaluate("watch.delays")
            state["keys_done"] = True
            shown = page.wait_for_function("() => watch.integrated", polling=100).json_value()
        finally:
            state["keys_done"] = True
        rate, ended, merged = others.result()
    name = f"studio, {CLASS} players, {method}:"
    yield at_most(f"{name} key to drawn frame, p99 (ms)", float(np.percentile(delays, 99)), 50)
    yield reported(f"{name} key to drawn frame, median (ms)", float(np.median(delays)))
    yield reported(f"{name} key presses timed", len(delays))
    yield at_least(f"{name} slowest worker (whole frames/s)", round(rate), FRAMES_PER_SECOND)
    yield reported(f"{name} load of the nodes (cores)", cores)
    yield at_most(f"{name} session's end to integrated actor drawn (s)", shown - ended, 2)
    yield at_most(f"{name} session's end to its final merge (s)", merged - ended, 2)


def endurance(frames_each: int = HOUR) -> Iterator[Row]:
    """The learners play as fast as they can, with a page open on each and the merges running."""

    async def run(process, link, names):
        tenths = []
        async with aiohttp.ClientSession() as session:
            pupils = await seated(session, link, names)
            for pupil in pupils:
                await pupil.switch()
            attending = asyncio.gather(*(p.attend(lambda: len(tenths) == 10) for p in pupils))
            frames, used = 0, sum(process.cpu_times()[:2])
            while len(tenths) < 10:
                while min(pupil.frames for pupil in pupils) < frames_each * (len(tenths) + 1) / 10:
                    pupil = random.choice(pupils)
                    await pupil.switch()  # a moment of teaching, which often ends the round
                    await pupil.switch()
                    await asyncio.sleep(0.2)
                delays = [pupil.delays.pop() for pupil in pupils for _ in pupil.delays[:]]
                memory = sum(one.memory_info().rss for one in (process, *process.children()))
                before = frames, used
                frames, used = sum(p.frames for p in pupils), sum(process.cpu_times()[:2])
                cost = (used - before[1]) / (frames - before[0])
                tenths.append((memory / 2**20, cost * 1e6, np.median(delays) * 1e3))
                print("MiB, µs a frame, ms a key:", np.round(tenths[-1], 1), flush=True)
            await attending
        return np.array(tenths)

    with studio(RoomSettings(), 5, "{frame_rate: 0}") as (process, link, _, names):
        tenths = asyncio.run(run(process, link, names))
    name = f"studio, {CLASS} workers, {frames_each} frames each:"
    early, late = tenths[:3].mean(axis=0), tenths[-3:].mean(axis=0)
    yield reported(f"{name} memory at the end (MiB)", tenths[-1, 0])
    yield at_most(f"{name} memory, end / first tenth", tenths[-1, 0] / tenths[0, 0], 1.1)
    yield reported(f"{name} processor time a frame (µs)", late[1])
    yield at_most(f"{name} time a frame, last / first 30%", late[1] / early[1], 1.1)
    yield at_most(f"{name} key to screen, last / first 30%", late[2] / early[2], 1.1)


def quick(data: Path | None) -> Iterator[Row]:
    if find_browser():
        yield from lesson("paper", seconds=60)  # enough presses for a 99th percentile
    else:
        print(f"skipped: {NO_BROWSER}")


def long(data: Path | None) -> Iterator[Row]:
    if find_browser():
        yield from lesson("default", seconds=90)
    yield from endurance()
