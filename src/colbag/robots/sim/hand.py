"""A simulated hand: a spring and damper between a point of the robot and a moving target."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from colbag.robots.anatomy import ARM_PACE, DIRECTIONS, Arm
from colbag.robots.sim.reports import Doing, HandState
from colbag.robots.sim.simulator import Point, rotate, transform
from colbag.robots.simulated import PERIOD, SimulatedRobot

Script = Iterator[None]
"""Each ``next`` acts for one control period."""

# Forces are in weights of the arm and distances in its reach, so that they suit any robot.
GUIDING_FORCE = 0.4  # 1 N on the humanoid; its gears hide a push of half that
SHOVING_FORCE = 2.0
SHOVING_DISTANCE = 0.4
_STIFFNESS = 10.0
_DAMPING_TIME = 0.015  # s
_DRAG_SOFTNESS = 0.15  # a mouse needs some centimetres of travel between touch and pain
_DRAG_SECONDS = 0.3


class Grip:
    """A hold on one point of a link, given in the root's frame at zero pose."""

    def __init__(self, robot: SimulatedRobot, link: str, at_zero: Point, like: Arm) -> None:
        self._robot, self.link, self.link_name = robot, robot.link_index[link], link
        pose = robot.anatomy.model.links[link].pose
        self._local = (pose[:3, :3].T @ (np.asarray(at_zero) - pose[:3, 3])).tolist()
        self.stiffness = _STIFFNESS * like.weight / like.reach
        self.force: Point = (0.0, 0.0, 0.0)
        self.point: Point = self._locate()
        self.velocity: Point = (0.0, 0.0, 0.0)

    def _locate(self) -> Point:
        return transform(self._robot.simulator.link_pose(self.link), self._local)

    def update(self) -> None:
        """Feel where the point has gone in the last period."""
        before, self.point = self.point, self._locate()
        self.velocity = [
            (now - then) / PERIOD for now, then in zip(self.point, before, strict=True)
        ]

    def pull(self, target: Point, most: float) -> None:
        """Pull towards a target through the next period, with at most ``most`` newtons."""
        parts = zip(target, self.point, self.velocity, strict=True)
        force = [self.stiffness * (to - at - _DAMPING_TIME * speed) for to, at, speed in parts]
        scale = min(1.0, most / (math.hypot(*force) or 1.0))
        self.force = [part * scale for part in force]
        self._robot.push(self.link, self.force, self.point)


class Hand:
    """Guides and shoves a robot's arms. ``reward`` is its verdict on the last guided period."""

    def __init__(self, robot: SimulatedRobot, seed: int = 0, shove_share: float = 0.25) -> None:
        self._robot, self._shove_share = robot, shove_share
        self._random = np.random.default_rng([seed, 1])
        self.reward: float | None = None
        self.grip: Grip | None = None
        self._doing: Doing = "resting"

    def _take(self, arm: Arm, doing: Doing) -> Grip:
        self.grip, self._doing = Grip(self._robot, arm.link, arm.tip.tolist(), arm), doing
        return self.grip

    def state(self, by_user: bool) -> HandState:
        """Say what it does now, and where."""
        if self.grip is None:
            return HandState()
        (x, y, z), (fx, fy, fz) = map(float, self.grip.point), map(float, self.grip.force)
        return HandState(self._doing, by_user, self.grip.link_name, (x, y, z), (fx, fy, fz))

    def let_go(self) -> None:
        self.reward = self.grip = None

    def _in_world(self, direction: Point) -> Point:
        return rotate(self._robot.root_pose()[1], direction)

    def guide(
        self, arm: Arm, direction: Point, seconds: float, force: float = GUIDING_FORCE
    ) -> Script:
        """Lead an arm gently, and judge how well it follows."""
        grip, way = self._take(arm, "guiding"), self._in_world(direction)
        for period in range(round(seconds / PERIOD)):
            ahead = [at + arm.reach * part for at, part in zip(grip.point, way, strict=True)]
            grip.pull(ahead, force * arm.weight * min(1.0, (period + 1) * PERIOD / 0.05))
            yield
            grip.update()
            speed = sum(v * part for v, part in zip(grip.velocity, way, strict=True))
            self.reward = min(max(speed / (ARM_PACE * arm.reach), -1.0), 1.0)
        self.let_go()

    def shove(
        self,
        arm: Arm,
        direction: Point,
        seconds: float = 0.6,
        rise: float = 0.15,
        force: float = SHOVING_FORCE,
    ) -> Script:
        """Drive an arm some way within ``rise`` seconds, and lean on it. It never pulls back."""
        grip, way = self._take(arm, "shoving"), self._in_world(direction)
        start = grip.point
        for period in range(round(seconds / PERIOD)):
            grip.update()
            moved = sum((a - b) * part for a, b, part in zip(grip.point, start, way, strict=True))
            depth = SHOVING_DISTANCE * arm.reach * min(1.0, (period + 1) * PERIOD / rise) - moved
            if depth > 0:
                target = [at + depth * part for at, part in zip(grip.point, way, strict=True)]
                grip.pull(target, force * arm.weight)
            else:
                grip.force = (0.0, 0.0, 0.0)
            yield
        self.let_go()

    def lead(self, arm: Arm, destination: Callable[[Point], Point]) -> Script:
        """For ever: push an arm gently towards the place that suits where its tip is now."""
        grip = self._take(arm, "teaching")
        while True:
            grip.pull(destination(grip.point), GUIDING_FORCE * arm.weight)
            yield
            grip.update()

    @staticmethod
    def full_force(arm: Arm) -> float:
        """Return the force with which a shove leans on an arm that does not give way."""
        return SHOVING_FORCE * arm.weight

    def drag(self, link: str, point: Point, target: Point, gently: bool = False) -> Script:
        """Pull a point of a link, given in the link's frame, to a place in the world, briefly.

        ``gently`` it pulls as a teacher does: felt after the least travel, and never harder.
        """
        anatomy, arm = self._robot.anatomy, self._robot.anatomy.arms[0]
        at_zero = anatomy.model.links[link].pose[:3] @ [*point, 1.0]
        self.grip = grip = Grip(self._robot, link, at_zero.tolist(), arm)
        grip.stiffness *= 1.0 if gently else _DRAG_SOFTNESS
        self._doing = "dragging"
        for _ in wait(_DRAG_SECONDS):
            grip.pull(target, GUIDING_FORCE * arm.weight if gently else self.full_force(arm))
            yield
            grip.update()
        self.let_go()

    def pick(self) -> tuple[Arm, Point]:
        """Choose an arm, and a direction that does not lead into the body."""
        arms = self._robot.anatomy.arms
        arm = arms[self._random.integers(len(arms))]
        inward = "right" if arm.tip[1] > 0 else "left"
        ways = [way for name, way in DIRECTIONS.items() if name != inward]
        return arm, ways[self._random.integers(len(ways))]

    def play(self) -> Script:
        """For ever: guide an arm back and forth or out and in, and now and then shove one."""
        while True:
            arm, way = self.pick()
            if self._random.random() < self._shove_share:
                yield from self.shove(arm, way)
                yield from wait(1.5)
            else:
                start = self._take(arm, "guiding").point
                yield from self.guide(arm, way, 1.0)
                moved = math.dist(start, self._take(arm, "guiding").point)
                yield from wait(0.25)
                yield from self.guide(arm, [-part for part in way], moved / (ARM_PACE * arm.reach))
            yield from wait(self._random.uniform(0.5, 1.5))


def wait(seconds: float, restart: Callable[[], bool] = lambda: False) -> Script:
    """Let some time pass. It counts from the last period in which ``restart`` held."""
    waited = 0
    while waited < round(seconds / PERIOD):
        yield
        waited = 0 if restart() else waited + 1
