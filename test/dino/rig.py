"""A classroom without ROS: the nodes' own objects, wired together, on a clock that tests turn."""

from concurrent.futures import Future

from colbag import storage
from colbag.envs.dino_game import FRAMES_PER_SECOND
from colbag.teaching import DinoTeacher
from colbag.teaching.classroom.controls import BUTTONS, PAUSE
from colbag.teaching.classroom.game import Game
from colbag.teaching.classroom.game_session import GameSession
from colbag.teaching.classroom.ledger import Ledger
from colbag.teaching.classroom.merging import Job, new_bagging, run_job
from colbag.teaching.classroom.messages import Request, Seat, Terms
from colbag.teaching.classroom.room import Room
from colbag.teaching.classroom.settings import GameSettings, RoomSettings, WorkerSettings

TERMS = Terms("P-00000001", "default")


class Desk:
    """One worker: a game and its session."""

    def __init__(self, folder, name="/worker_1", terms=TERMS, max_cacti=500, **settings):
        self.name, self.now, self.shared, self.warnings = name, 100.0, [], []
        self.game = Game(GameSettings(seed=1, max_cacti=max_cacti))
        self.game_session = GameSession(
            WorkerSettings(**settings), name, folder, self._share, self.warnings.append
        )
        self.game_session.sit(Seat(terms))
        self.held = []
        self.tick()

    def _share(self, path, progress):
        storage.save(path, progress)
        self.shared.append(progress)

    def hold(self, *buttons):
        self.held = [int(number in buttons) for number in range(BUTTONS)]
        self._obey(self.game_session.press(self.held, self.now, from_page=True))

    def tap(self, button):
        self.hold(button)
        self.hold()

    def tick(self, frames=1, attended=True):
        for _ in range(frames):
            self.now += 1 / FRAMES_PER_SECOND
            if attended:
                self.game_session.press(self.held, self.now, from_page=True)
            self._obey(self.game_session.answer(self.game.observation(), self.now))

    def _obey(self, action):
        if action and self.game.obey(action):
            self.status = action.status

    def play_round(self, cacti=0):
        """Clear so many cacti by key presses, and then run into the next."""
        teacher = DinoTeacher("oracle")
        self.tick(30)
        self.tap(PAUSE)
        while self.status.phase == "playing":
            if self.game.dino.cleared < cacti and (jump := teacher(self.game.dino.view())):
                self.tap(jump - 1)
            self.tick()


class Classroom:
    """A room and its workers. Making another on the same folder is a restart."""

    def __init__(self, folder, workers=2, **settings):
        self.settings = RoomSettings(test_cacti=10, **settings)
        self.ledger = Ledger(folder / "rooms", self.settings)
        self.now = 0.0
        self.room = Room(self.settings, self.ledger, storage.save, self._merge, self.now)
        names = [f"/worker_{number + 1}" for number in range(workers)]
        self.desks = {name: Desk(folder / name[1:], name, terms=None) for name in names}
        self.cut_off = set()
        self.settle()

    def _merge(self, learners):
        job = Job(list(learners), {player: one.model for player, one in learners.items()})
        merged = Future()
        merged.set_result(run_job(new_bagging(self.settings), job))
        return merged

    def settle(self, seconds=2):
        """Let time pass, and deliver what the topics would."""
        for _ in range(2 * seconds):
            self.now += 0.5
            for name, desk in self.desks.items():
                if name not in self.cut_off:
                    if self.room.hear(desk.game_session.heartbeat(desk.now), self.now):
                        desk.game_session.sit(self.room.seat(name))
                        desk.tick(2)
                    if desk.shared:
                        self.room.submit(name, desk.shared[-1])
            self.room.update(self.now)

    def ask(self, verb, name="", **fields):
        reply = self.room.serve(
            Request(0, verb, name, **{"key": f"key of {name}", **fields}), self.now
        )
        self.settle()
        return reply

    def join(self, name):
        """Return the desk at which the player then sits."""
        assert not self.ask("join", name).refusal
        desk = self.desks[self.member(name).worker]
        desk.hold()
        self.settle()
        return desk

    def member(self, name):
        return next(one for one in self.roster.members if one.scores.name == name)

    @property
    def roster(self):
        return self.room.roster(self.now)
