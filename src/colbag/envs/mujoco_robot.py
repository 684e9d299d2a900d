"""Some joints of a MuJoCo simulation that is not colbag's, as a Robot."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

import mujoco
import numpy as np

from colbag.autonomy.guard import GuardedRobot, calibrate_by_moving
from colbag.envs.mujoco_model import anatomy_of, servo_of
from colbag.numeric import Floats
from colbag.pain.calibration import Calibration
from colbag.pain.settings import PainSettings
from colbag.robots.interface import Reading

_PERIOD = 0.01  # s
_NOISE = 0.002  # of the full effort. A reading that never varies would be taken for a frozen one.
_CALLBACK = threading.RLock()  # MuJoCo has one control callback for the whole process
NO_HEAT = 1e-6
"""As ``stall_heating``: a MuJoCo model says nothing of how its motors warm."""


class MujocoRobot:
    """Its owner steps the physics, so ``read`` only looks, unless it ``steps`` by itself."""

    simulated = True

    def __init__(self, model: Any, data: Any, joints: Sequence[str], steps: bool = False) -> None:
        self.anatomy = anatomy_of(model, joints)
        self.joints = self.anatomy.joints
        self._model, self._data, self._steps = model, data, steps
        servos = [servo_of(model, name) for name in self.joints.names]
        self._servos = [servo.id for servo in servos]
        self._gears = np.array([servo.gear[0] for servo in servos])
        self._positions = [model.joint(name).qposadr[0] for name in self.joints.names]
        self._freedoms = [model.joint(name).dofadr[0] for name in self.joints.names]
        self._noise = _NOISE * np.minimum(self.joints.max_effort, self.anatomy.model.usual_efforts)
        self._random, self._unknown = np.random.default_rng(0), np.full(len(servos), np.nan)
        self._substeps = max(round(_PERIOD / model.opt.timestep), 1)
        self.goal: Floats = data.qpos[self._positions]
        self._enabled, self._read_at = False, 0.0

    def read(self) -> Reading:
        data = self._data
        if self._steps:
            data.ctrl[self._servos] = self.goal * self._gears
            mujoco.mj_step(self._model, data, self._substeps)
        effort = data.qfrc_actuator[self._freedoms] + self._random.normal(0, self._noise)
        state, self._read_at = (data.qpos[self._positions], data.qvel[self._freedoms]), data.time
        return Reading(data.time, *state, effort, self._unknown, self._unknown)

    def enable(self) -> None:
        self.goal, self._enabled = self._data.qpos[self._positions], True

    def command(self, position: Floats) -> None:
        if self._enabled:
            within = np.clip(position, self.joints.lower, self.joints.upper)
            self.goal = np.where(np.isnan(position), self.goal, within)

    def hold(self) -> None:
        self.goal, self._enabled = self._data.qpos[self._positions], False

    def close(self) -> None:
        self.hold()

    def calibrate(self) -> Calibration:
        """Move a copy at random, in which nothing collides."""
        model = copy(self._model)
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        twin = MujocoRobot(model, mujoco.MjData(model), self.joints.names, steps=True)
        settings = PainSettings(stall_heating=NO_HEAT, calibration_ceiling=1)  # nothing can break
        return calibrate_by_moving(twin, self.anatomy, settings)

    def start_episode(self, guarded: GuardedRobot, seed: int | None) -> None:
        """Enable the guard, at the pose to which the environment has been reset."""
        data = self._data
        self._random = self._random if seed is None else np.random.default_rng(seed)
        asked = data.ctrl[self._servos]
        data.ctrl[self._servos] = data.qpos[self._positions] * self._gears
        mujoco.mj_forward(self._model, data)
        guarded.enable()
        data.ctrl[self._servos] = asked

    @contextmanager
    def steered_by(self, guarded: GuardedRobot) -> Iterator[None]:
        """Meanwhile, what the environment writes to ``ctrl`` reaches the servos through the guard.

        MuJoCo calls back in each physics step, so the reflex need not wait for the next action.
        """
        ours, servos = self._data, self._servos
        due = (self._substeps - 0.25) * self._model.opt.timestep
        asked, written = ours.ctrl[servos], self._unknown

        def control(model: Any, data: Any) -> None:
            nonlocal asked, written
            if others:
                others(model, data)
            if data is not ours:
                return
            changed = data.ctrl[servos] != written
            asked = np.where(changed, data.ctrl[servos], asked)
            if sampled := abs(data.time - self._read_at) >= due:
                guarded.read()
            if sampled or changed.any():
                guarded.command(asked / self._gears)
            data.ctrl[servos] = written = self.goal * self._gears

        with _CALLBACK:
            others = mujoco.get_mjcb_control()
            mujoco.set_mjcb_control(control)
            try:
                yield
            finally:
                mujoco.set_mjcb_control(others)
                ours.ctrl[servos] = np.where(ours.ctrl[servos] == written, asked, ours.ctrl[servos])
