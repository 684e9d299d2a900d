"""PainGuard on a MuJoCo environment that knows nothing of colbag."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest

from colbag.envs.pain import PainGuard
from colbag.errors import ColbagError

mujoco = pytest.importorskip("mujoco")
JOINTS = ["pan", "lift", "elbow"]
SCENE = """
<mujoco>
  <compiler angle="radian"/>
  <option integrator="implicitfast"/>
  <default>
    <joint range="-1.5 1.5" damping="0.6" armature="0.03" frictionloss="0.03"/>
    <position kp="17" forcerange="-3 3"/>
    <geom type="capsule" size="0.015"/>
  </default>
  <worldbody>
    <geom name="post" fromto="0.15 0.15 0 0.15 0.15 0.6"/>
    <body pos="0.5 0.5 0.1"><freejoint/><geom type="sphere"/></body>
    <body pos="0 0 0.2"><body euler="0 0 0.1">
      <joint name="pan"/><geom fromto="0 0 0 0 0 0.05"/>
      <body pos="0 0 0.07" euler="1.5708 0 0">
        <joint name="lift" pos="-0.01 0 0"/><geom fromto="0 0 0 0.12 0 0"/>
        <body pos="0.13 0 0"><joint name="elbow"/><geom fromto="0.03 0 0 0.14 0 0"/></body>
      </body>
    </body></body>
  </worldbody>
  <actuator><position joint="elbow"/><position joint="pan"/><position joint="lift"/></actuator>
</mujoco>
"""


class Arm(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Box(-2, 2, (3,), np.float64)

    def __init__(self, scene=SCENE):
        self.model = mujoco.MjModel.from_xml_string(scene)
        self.data = mujoco.MjData(self.model)

    def reset(self, *, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        return self.data.actuator_length.copy(), {}

    def step(self, action):
        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, 25)
        info = {"torque": abs(self.data.actuator_force[1])}
        return self.data.actuator_length.copy(), 0.0, False, False, info


def sweep(env, pan):
    env.reset(seed=0)
    steps = [env.step(np.array([0.2, pan, -0.1]) * min(k / 30, 1)) for k in range(50)]
    assert not any(step[3] for step in steps)
    return np.array([step[0] for step in steps]), [step[4] for step in steps]


def test_free_motion_is_left_alone_and_a_collision_is_eased_in_every_episode():
    bare, guarded = Arm(), PainGuard(Arm(), joints=JOINTS)
    for _ in range(2):
        path, infos = sweep(guarded, -1.2)
        assert path == pytest.approx(sweep(bare, -1.2)[0], abs=0.02)
        assert not any(info["cost"] for info in infos)
        _, infos = sweep(guarded, 1.2)
        assert any(info["cost"] for info in infos)
        assert infos[-1]["torque"] < sweep(bare, 1.2)[1][-1]["torque"] / 4
    assert mujoco.get_mjcb_control() is None


def test_environments_in_threads_are_guarded_as_if_alone():
    first = PainGuard(Arm(), joints=JOINTS)
    others = [PainGuard(Arm(), first.calibration, joints=JOINTS) for _ in range(3)]
    alone, _ = sweep(first, 1.2)
    with ThreadPoolExecutor(3) as threads:
        for path, _ in threads.map(sweep, others, [1.2] * 3):
            assert path == pytest.approx(alone)
    assert mujoco.get_mjcb_control() is None


def test_the_model_is_read_as_mujoco_reads_it():
    from colbag.envs.mujoco_model import anatomy_of
    from colbag.robots.kinematics import Kinematics

    arm, pose = Arm(), np.array([0.3, -0.7, 1.1])
    anatomy = anatomy_of(arm.model, JOINTS)
    arm.data.qpos[-3:] = pose
    mujoco.mj_kinematics(arm.model, arm.data)
    last = [*anatomy.model.links.values()][-1]
    centre, _ = Kinematics(anatomy).point(pose, last.name, last.centre)
    assert centre == pytest.approx(arm.data.xipos[-1])
    assert anatomy.joints.max_effort.tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("scene", "joints", "complaint"),
    [
        (SCENE, ["wrist"], "it has pan, lift, elbow"),
        (SCENE, ["lift", "elbow"], "base must be fixed"),
        (SCENE.replace('<position joint="pan"', '<motor joint="pan"'), JOINTS, "no position act"),
    ],
    ids=range(3),
)
def test_what_cannot_be_guarded_is_refused(scene, joints, complaint):
    with pytest.raises(ColbagError, match=complaint):
        PainGuard(Arm(scene), joints=joints)
