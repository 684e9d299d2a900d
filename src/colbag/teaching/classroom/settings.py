"""The settings of a game, a worker and a room."""

from typing import Annotated, Literal

from msgspec import Meta

from colbag.envs.dino import MAX_CACTI
from colbag.envs.dino_game import FRAMES_PER_SECOND
from colbag.method import Method
from colbag.settings import Settings
from colbag.teaching.model import MAX_MEMBERS, MIN_BUDGET

MAX_PLAYERS = MAX_WORKERS = MAX_MEMBERS
FEATURES_OF: dict[Method, str] = {"default": "timing", "paper": "state"}


class GameSettings(Settings, frozen=True, kw_only=True):
    frame_rate: Annotated[
        int, Meta(ge=0, le=1000, description="Frames a second; 0 is as fast as the learner answers")
    ] = FRAMES_PER_SECOND
    max_cacti: Annotated[int, Meta(ge=1, description="Cacti after which a round ends")] = MAX_CACTI
    seed: Annotated[int, Meta(ge=-1, description="Seed of the courses; -1 draws a new one")] = -1


class WorkerSettings(Settings, frozen=True, kw_only=True):
    budget: Annotated[
        int, Meta(ge=MIN_BUDGET, le=1000, description="Kernels of a new player's learner")
    ] = 200
    teacher: Annotated[
        Literal["person", "standard", "sloppy", "blind", "human", "late"],
        Meta(description="A person, whose keys arrive on joy, or a simulated teacher"),
    ] = "person"
    teacher_rounds: Annotated[
        int, Meta(ge=0, description="Rounds after which a simulated teacher stops; 0 for never")
    ] = 0
    gentle_rounds: Annotated[
        int, Meta(ge=0, description="First rounds that start slowly for a person, outside a study")
    ] = 5
    record: Annotated[bool, Meta(description="Whether every step is recorded")] = True
    seed: Annotated[int, Meta(ge=0, description="Seed of the learner and simulated teacher")] = 0


class RoomSettings(Settings, frozen=True, kw_only=True):
    method: Annotated[
        Literal["auto", "default", "paper"],
        Meta(description="Method of the learners and the merge. auto: paper in a study"),
    ] = "auto"
    study: Annotated[bool, Meta(description="Whether to run the paper's protocol")] = False
    sessions: Annotated[int, Meta(ge=1, le=10, description="Sessions of a study")] = 2
    rounds: Annotated[int, Meta(ge=1, le=200, description="Rounds in a study's session")] = 40
    control_share: Annotated[
        float, Meta(ge=0, le=1, description="Share of a study's players who get no feedback")
    ] = 6 / 16
    test_courses: Annotated[
        int, Meta(ge=1, le=100, description="Courses on which each learner is scored")
    ] = 3
    test_cacti: Annotated[
        int, Meta(ge=1, le=10_000, description="Cacti after which such a course ends")
    ] = 100
    seed: Annotated[int, Meta(ge=0, description="Seed of those courses")] = 0

    @property
    def chosen_method(self) -> Method:
        if self.method == "auto":
            return "paper" if self.study else "default"
        return self.method
