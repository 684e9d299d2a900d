"""Draw the README's animation: the trials' press on the table, without and with the guard."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from scipy.spatial import ConvexHull

from colbag.experiments.trials.methods import control
from colbag.experiments.trials.running import Subject
from colbag.experiments.trials.stage import OVERLOAD, Scenario, perform
from colbag.robots.shapes import mounting_surface, solids
from colbag.robots.sim.simulator import transform
from colbag.robots.simulated import PERIOD

PICTURE = Path(__file__).parents[1] / "docs/images/accident.gif"
EVERY = 10  # periods for each frame
TITLES = {"none": "no guard", "default": "with colbag"}
FINE, STRAINED = "#3b82c4", "#d62d1e"


def outlines(robot):
    """Return each shape as seen from the side."""
    for solid in solids(robot.anatomy.model):
        pose = robot.simulator.link_pose(robot.link_index[solid.link])
        in_link = solid.points @ solid.pose[:3, :3].T + solid.pose[:3, 3]
        points = np.array([transform(pose, point) for point in in_link])[:, ::2]
        yield points[ConvexHull(points).vertices]


def film(subject, method):
    """Return for each frame the outlines, and the worst gear torque as a share of stall."""
    scenario, frames = subject.scenarios["pressing"], []

    def script(stage):
        robot = stage.robot
        for period, _ in enumerate(scenario.script(stage)):
            if period % EVERY == 0:
                load = np.abs(robot.true_torque / robot.joints.max_effort).max()
                frames.append((list(outlines(robot)), load))
            yield

    with subject.stage() as stage:
        robot = control(method, stage, subject.calibration, None)
        perform(Scenario(script, scenario.start), stage, robot)
    return frames


def main():
    subject = Subject("so101")
    films = {title: film(subject, method) for method, title in TITLES.items()}
    table = mounting_surface(subject.anatomy).height
    figure, axes = plt.subplots(2, 2, figsize=(7.2, 3.9), height_ratios=(3, 2), sharey="row")
    figure.subplots_adjust(0.1, 0.12, 0.98, 0.92, 0.08, 0.08)

    def draw(frame):
        for (scene, chart), (title, frames) in zip(axes.T, films.items(), strict=True):
            shapes, load = frames[frame]
            scene.clear()
            scene.set(title=title, xlim=(-0.1, 0.42), ylim=(table - 0.02, 0.26), aspect="equal")
            scene.axis("off")
            scene.axhspan(table - 0.02, table, color="#c9b79c")
            for shape in shapes:
                scene.fill(*shape.T, fc=STRAINED if load > OVERLOAD else FINE, ec="white")
            times, loads = np.arange(len(frames)) * EVERY * PERIOD, [100 * f[1] for f in frames]
            chart.clear()
            chart.set(xlim=(0, times[-1]), ylim=(0, 105), xlabel="seconds")
            chart.axhspan(100 * OVERLOAD, 105, color=STRAINED, alpha=0.1, lw=0)
            chart.text(0.1, 92, "overload", color=STRAINED)
            chart.plot(times[: frame + 1], loads[: frame + 1], color="black")
        axes[1, 0].set_ylabel("gears, % of stall")

    count = min(map(len, films.values()))
    FuncAnimation(figure, draw, count).save(PICTURE, PillowWriter(1 / (EVERY * PERIOD)), dpi=90)


if __name__ == "__main__":
    main()
