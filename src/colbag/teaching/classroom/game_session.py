"""One worker's side of the game: who plays each frame, and when a round starts and stops."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from colbag.envs.dino_game import FRAMES_PER_SECOND, View
from colbag.teaching.agent import UNSURE_ABOVE
from colbag.teaching.classroom import coach, store
from colbag.teaching.classroom.controls import HIGH, LOW, PAUSE, SWITCH, Controls
from colbag.teaching.classroom.messages import (
    Action,
    Fault,
    Heartbeat,
    Jump,
    Observation,
    Phase,
    Progress,
    Seat,
    Status,
    Terms,
)
from colbag.teaching.classroom.player_learner import PlayerLearner
from colbag.teaching.classroom.settings import WorkerSettings
from colbag.teaching.dino_teachers import DinoTeacher

_LATE_PRESS = 0.4  # s after a crash in which a key is still meant for the lost round
_REST = 1.0  # s between rounds that the learner plays
_FRAMES_PER_DOUBT = 4  # it costs more than learning does, and no eye is quicker
_CHECKPOINT_FRAMES = 20 * FRAMES_PER_SECOND


class GameSession:
    """Answers a game's observations. ``share(path, progress)`` is called with each new revision.

    Teaching is the paper's supervised mode: every frame is the player's, waiting included.
    Watching is its semi-automatic mode: the learner plays, and a key press overrides it.
    """

    def __init__(
        self,
        settings: WorkerSettings,
        worker: str,
        folder: Path,
        share: Callable[[Path, Progress], None],
        warn: Callable[[str], None],
        erase: Callable[[Path], None] = store.erase,
    ) -> None:
        self.terms: Terms | None = None
        self.watching = False
        self.frames = 0
        self._settings, self._worker, self._folder = settings, worker, folder
        self._share, self._warn, self._erase = share, warn, erase
        self._erased: str | None = None
        self._coach = coach.Coach()
        self._fault: Fault = ""
        self._controls = Controls()
        self._teacher = None
        if settings.teacher != "person":
            seed = settings.seed + int.from_bytes(worker.encode(), "big")
            self._teacher = DinoTeacher(settings.teacher, seed)
        self._learner: PlayerLearner | None = None
        self._shared: Progress | None = None
        self._seen: Observation | None = None
        self._last_step: Action | None = None
        self._phase: Phase = "vacant"
        self._ended, self._doubt = -math.inf, 1.0
        self._void_course: int | None = None
        self._stepped_in = self._from_page = False

    def sit(self, seat: Seat) -> None:
        """Follow the room's word. A round that is open under other terms does not count."""
        self._change_terms(seat)
        if seat.removed[-1:] != (self._erased,):
            for player in seat.removed:
                self._erase(self._folder / player)
                self._erased = player

    def _change_terms(self, seat: Seat) -> None:
        terms, old = seat.terms, self._learner
        if self._teacher and terms and not terms.claimed:
            terms = None  # a simulated teacher never touches a person's learner
        stays = bool(terms and self.terms and terms.player == self.terms.player)
        behind = bool(old and seat.progress and seat.progress.revision > old.progress.revision)
        if terms == self.terms and not behind:
            return
        if behind or not stays:
            new = None
            if terms:
                new = PlayerLearner(terms, seat.progress, self._settings, self._folder, self._warn)
            self.close()
            self._learner, self.watching, self._fault = new, False, ""
        elif old:
            old.abandon()
        self.terms = terms
        if self._seen and (self._seen.frame or self._last_step):
            self._void_course = self._seen.course
        self._stop("ready")

    def press(self, buttons: Sequence[int], now: float, from_page: bool = False) -> Action | None:
        """Take the teacher's buttons. If they wake a game that stands still, return its action."""
        self._from_page = from_page
        pressed = self._controls.update(buttons, now)
        self.watching ^= SWITCH in pressed
        if self._phase == "playing":
            if PAUSE in pressed:
                self._stop("paused")
            return None
        if pressed & {LOW, HIGH, PAUSE} and now - self._ended > _LATE_PRESS:
            self._start()
        elif pressed & {LOW, HIGH} and self._fault == "no jump":
            self._fault = "late"
        return self.answer(self._seen, now) if pressed and self._seen else None

    def answer(self, seen: Observation, now: float) -> Action:
        """Return what the game is to do. An observation that is sent again is learned from once."""
        last, learner = self._last_step, self._learner
        if last and (last.course, last.frame) == (seen.course, seen.frame):
            return last
        if learner is None or self.terms is None:
            self._seen = seen
            return self._action(seen, "hold")
        if last and (last.course, last.frame + 1) != (seen.course, seen.frame):
            if last.course == seen.course and seen.frame < last.frame:
                return last  # overtaken on the way
            learner.abandon()  # the game was restarted
            self._stop("ready")
            last = self._last_step = None
        self._seen = seen
        if seen.course == self._void_course:
            self._last_step = None
            return self._action(seen, "reset")
        if seen.ending and last:
            learner.finish(seen, self.terms.session)
            self._ended, self._last_step = now, None
            players_crash = seen.ending == "crash" and not self.watching
            self._fault = self._coach.fault(seen) if players_crash else ""
            self._stop("over")
        self._start_or_stop_unasked(learner, now)
        if self._phase != "playing":
            return self._action(seen, "hold")
        if seen.ending:
            return self._action(seen, "reset")
        return self._step(learner, seen)

    def heartbeat(self, now: float) -> Heartbeat:
        attended = self._teacher is not None or self._controls.attended(now)
        name = self._worker.rpartition("/")[2] or "worker"
        claim = f"Simulated {name}" if self._teacher else "" if self._from_page else name
        revision = self._learner.progress.revision if self._learner else 0
        claim, simulated = claim if attended else "", self._teacher is not None
        return Heartbeat(
            self._worker, self.terms, revision, attended, claim, simulated, self._erased
        )

    def close(self) -> None:
        if self._learner:
            self._learner.close()
            self._share_progress()
            self._learner = None

    def _start_or_stop_unasked(self, learner: PlayerLearner, now: float) -> None:
        if self._teacher:
            if learner.progress.finished < (self._settings.teacher_rounds or math.inf):
                self._start()
        elif not self._controls.attended(now):
            # Frames that nobody plays would teach the learner to run into the next cactus.
            if self._phase == "playing":
                self._stop("paused")
        elif self.watching and self._phase == "over" and now - self._ended > _REST:
            self._start()

    def _start(self) -> None:
        if self._phase in ("ready", "paused", "over"):
            self._phase = "playing"
            self._controls.spend()

    def _stop(self, phase: Phase) -> None:
        terms, learner = self.terms, self._learner
        if terms is None or learner is None:
            self._phase = "vacant"
            return
        if learner.unsaved_frames:
            learner.revise()
        played = len(learner.progress.rounds_of(terms.session))
        self._phase = "closed" if terms.rounds is not None and played >= terms.rounds else phase
        self._share_progress()

    def _share_progress(self) -> None:
        if self._learner and self._learner.progress is not self._shared:
            self._shared = self._learner.progress
            self._share(self._learner.path, self._shared)

    def _step(self, learner: PlayerLearner, seen: Observation) -> Action:
        pressed = self._teacher(seen.view) if self._teacher else self._controls.take_jump()
        if on_ground := View(*seen.view).altitude == 0:
            self._stepped_in = bool(pressed)
        # A jump belongs to whoever began it, and keys do nothing in the air.
        guided = not self.watching or (self._stepped_in and on_ground)
        jump = learner.step(seen, pressed if guided else None)
        self._coach.watch(seen, jump)
        self.frames += 1
        if learner.unsaved_frames >= _CHECKPOINT_FRAMES:
            learner.revise()
            self._share_progress()
        self._last_step = self._action(seen, "step", jump)
        return self._last_step

    def _action(
        self, seen: Observation, command: Literal["step", "hold", "reset"], jump: Jump = 0
    ) -> Action:
        if self._learner and (command != "step" or seen.frame % _FRAMES_PER_DOUBT == 0):
            self._doubt = round(self._learner.doubt(seen), 2)
        doubt = self._doubt
        leads = not self.watching or (self._stepped_in and command == "step")
        status = Status(
            self._phase,
            self.watching,
            "player" if leads else "learner",
            doubt,
            doubt > UNSURE_ABOVE,
        )
        if (learner := self._learner) and self.terms:
            if self._phase in ("over", "closed"):
                status.fault = self._fault
                status.delay = round(learner.agent.habits.delay / FRAMES_PER_SECOND, 2)
            if not (self.watching or self._teacher or self.terms.session):
                status.pace = coach.pace(learner.progress, seen.score, self._settings.gentle_rounds)
        return Action(seen.course, seen.frame, command, jump, status)
