"""One player's learner, with the rounds and the recording of what it was taught."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from colbag import storage
from colbag.envs.dino_features import FEATURES
from colbag.errors import ColbagError
from colbag.teaching.classroom.learners import agent_from, new_agent
from colbag.teaching.classroom.messages import (
    MAX_KEPT_ROUNDS,
    Jump,
    Observation,
    Progress,
    Round,
    Terms,
)
from colbag.teaching.classroom.settings import FEATURES_OF, WorkerSettings
from colbag.teaching.sessions import SUFFIX, SessionWriter


def _kept(rounds: list[Round]) -> list[Round]:
    """Drop the oldest round if there are too many, but a study's own rounds last of all."""
    if len(rounds) > MAX_KEPT_ROUNDS:
        spare = (n for n, one in enumerate(rounds) if not (one.session and one.by_player))
        del rounds[next(spare, 0)]
    return rounds


class PlayerLearner:
    """Starts from the newer of the room's copy and the one in ``folder``."""

    def __init__(
        self,
        terms: Terms,
        from_room: Progress | None,
        settings: WorkerSettings,
        folder: Path,
        warn: Callable[[str], None],
    ) -> None:
        self.path = folder / terms.player / "progress.json"
        self._player, self._method, self._warn = terms.player, terms.method, warn
        self._extract = FEATURES[FEATURES_OF[terms.method]].extract
        copies = [copy for copy in (self._own_copy(), from_room) if copy]
        if copies:
            self.progress = max(copies, key=lambda copy: copy.revision)
            self.agent = agent_from(self.progress.model, terms.method, "seat")
        else:
            self.agent = new_agent(terms.method, settings.budget, settings.seed)
            self.progress = Progress(terms.player, 0, 0, 0, [], self.agent.to_model())
        self.unsaved_frames = 0
        self._frames = self._taught_frames = 0
        self._open_step: tuple[tuple[float, ...], Jump, bool] | None = None
        self._records = settings.record
        self._recorder: SessionWriter | None = None

    def _own_copy(self) -> Progress | None:
        if not self.path.exists():
            return None
        try:
            copy = storage.load(self.path, Progress)
            agent_from(copy.model, self._method, self.path)
        except ColbagError as error:
            aside = self.path.replace(self.path.with_suffix(f".{secrets.token_hex(4)}.damaged"))
            self._warn(f"{error}; it is kept as {aside.name}, and the room's copy is used")
            return None
        return copy

    def doubt(self, seen: Observation) -> float:
        return self.agent.doubt(self._extract(seen.view))

    def step(self, seen: Observation, guidance: int | None) -> Jump:
        """Learn from the last frame's outcome, and choose this frame's jump."""
        features = self._extract(seen.view)
        jump: Jump = int(self.agent.step(features, guidance, seen.reward, seen.carried_out))  # type: ignore[assignment]
        self._record(seen.carried_out, seen.reward)
        self._open_step = features, jump, guidance is not None
        self._frames += 1
        self._taught_frames += guidance is not None
        self.unsaved_frames += 1
        return jump

    def finish(self, seen: Observation, session: int) -> None:
        """Count the round that this observation ends, if any of it was played here."""
        if self._open_step is None:
            return
        crashed = seen.ending == "crash"
        self.agent.finish(self._extract(seen.view), seen.reward, crashed, seen.carried_out)
        self._record(seen.carried_out, seen.reward, crashed, not crashed)
        self.revise(Round(session, seen.score, self._frames, self._taught_frames))
        self._frames = self._taught_frames = 0

    def abandon(self) -> None:
        """Leave a round without an outcome."""
        if self._open_step:
            self.agent.interrupt()
            self._record(self._open_step[1], 0.0, truncated=True)
        self._frames = self._taught_frames = 0

    def revise(self, finished: Round | None = None) -> None:
        """Bring ``progress`` up to date."""
        old = self.progress
        self.progress = Progress(
            old.player,
            old.revision + 1,
            old.finished + (finished is not None),
            max(old.best, finished.score if finished and finished.by_player else 0),
            _kept([*old.rounds, finished]) if finished else old.rounds,
            self.agent.to_model(),
        )
        self.unsaved_frames = 0

    def close(self) -> None:
        self.abandon()
        if self.unsaved_frames:
            self.revise()
        if self._recorder:
            try:
                self._recorder.close()
            except ColbagError as error:
                self._warn(str(error))

    def _record(
        self, carried_out: Jump, reward: float, terminated: bool = False, truncated: bool = False
    ) -> None:
        step, self._open_step = self._open_step, None
        if step is None or not self._records:
            return
        features, _, taught = step
        try:
            self._recorder = self._recorder or self._open_recording()
            self._recorder.write(features, carried_out, taught, reward, terminated, truncated)
        except ColbagError as error:
            self._records = False
            self._warn(f"{error}; the game goes on unrecorded")

    def _open_recording(self) -> SessionWriter:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}{SUFFIX}"
        about = {"player": self._player, "features": FEATURES_OF[self._method]}
        spaces = self.agent.observation_space, self.agent.action_space
        return SessionWriter(self.path.with_name(name), *spaces, about)
