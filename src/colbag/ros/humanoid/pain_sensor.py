"""The ``pain_sensor`` node."""

import array
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from colbag.autonomy.sensing import tell_sensor
from colbag.autonomy.stored_calibration import resume_calibration
from colbag.errors import ColbagError
from colbag.logs.black_box import BlackBox
from colbag.numeric import Floats
from colbag.pain import feeling as f
from colbag.pain.assembly import JointAssembler, Sample
from colbag.pain.calibration import load_calibration
from colbag.pain.calibration_run import WATCHED_SECONDS
from colbag.pain.compiling import DetectorCompiler
from colbag.pain.detector import Detector
from colbag.pain.sensor import PainSensor, warm_up
from colbag.paths import home
from colbag.robots.anatomy import Anatomy
from colbag.robots.interface import TORQUE_IS_OFF, Reading
from colbag.ros.humanoid.client import RobotClient
from colbag.ros.humanoid.digest import Digest, feeling_gravity
from colbag.ros.humanoid.graph import PainSensorParameters
from colbag.ros.humanoid.imu_listener import ImuListener
from colbag.ros.humanoid.pain_report import PainReport
from colbag.ros.humanoid.pain_signals import PainSignals
from colbag.ros.humanoid.stamps import seconds, set_stamp
from colbag.ros.humanoid.state_file import StateFile, black_box_folder, namespace_folder, state_path
from colbag.ros.humanoid.thermometers import Thermometers
from colbag.ros.humanoid.watchdog import Watchdog
from colbag.ros.humanoid.wire import (
    CONVERTED_STATES,
    Faults,
    FeelingMessage,
    RobotInfo,
    RobotState,
    Stance,
)
from colbag.ros.node import LATCHED, RELIABLE
from colbag.ros.process import run_executable

_CALIBRATION = "calibration.json"


class PainSensorNode(RobotClient[PainSensorParameters]):
    EXECUTABLE = "pain_sensor"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        super().__init__(node_name, **options)
        self._report = PainReport(self)
        stored = home().glob(f"{namespace_folder(self)}/{self.settings.method}/*/*/{_CALIBRATION}")
        must_calibrate = not (self.settings.calibration_file or any(stored))
        self._compiler = DetectorCompiler() if must_calibrate else None
        warm_up(detector=not must_calibrate)
        self._signals, self._thermometers = PainSignals(self), Thermometers(self)
        self._imu, self._stance = ImuListener(self), Stance("mounted", [])
        self._publish_stance = self.json_publisher("pain/stance", LATCHED)
        self._box: BlackBox | None = None
        self._faults: dict[str, str] = {}
        self._early: deque[JointState] = deque(maxlen=self.settings.queue)
        self._sensor: PainSensor | None = None
        self._detector: Detector | None = None
        self._felt: FeelingMessage | None = None
        self._background = ThreadPoolExecutor(1)
        self._publish_feeling = self.json_publisher("touch")
        self._digest = Digest(self, "touch", feeling_gravity)
        self._motion = JointTrajectory(points=[JointTrajectoryPoint()])
        self._motions = self.create_publisher(
            JointTrajectory, "calibration/joint_trajectory", RELIABLE
        )
        qos = QoSProfile(depth=self.settings.queue, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(JointState, "joint_states", self._on_own_states, qos)
        self.create_subscription(JointState, CONVERTED_STATES, self._on_joint_states, qos)
        self.json_subscription("robot/faults", Faults, self._on_faults, LATCHED)
        self.trigger_service("pain/calibrate", self._calibrate)
        self.trigger_service("pain/calibrate_from_work", self._calibrate_from_work)
        self.trigger_service("robot/rest", lambda: self._ready_sensor().rest())
        self.trigger_service("pain/rezero", lambda: self._ready_sensor().rezero())

    def serve(self, info: RobotInfo, anatomy: Anatomy) -> None:
        path = state_path(self, self.settings.method, info.identity, _CALIBRATION)
        self._file = StateFile(self, path)
        key = info.calibration_key
        calibration = resume_calibration(path, key, anatomy.joints.names, self.say)
        if self.settings.calibration_file:
            path = Path(self.settings.calibration_file).expanduser()
            calibration = load_calibration(path)
        self._sensor = PainSensor(
            anatomy, self.settings, calibration, robot=key, background=self._background
        )
        if self._compiler:
            self._sensor.after_fit = self._compiler.finish
        self._tell_mode(self._sensor, info)
        self._detector, self._felt = self._sensor.detector, None
        self._assembler = JointAssembler(info.joints)
        self._unknown: Floats = np.full(len(info.joints), np.nan)
        self._thermometers.use(info.joints)
        self._signals.use(anatomy, self._detector)
        if self._box:
            self._box.close()
        if self.settings.black_box_mib:
            folder = black_box_folder(self, info.backend)
            self._box = BlackBox(folder, info.joints, self.settings.black_box_mib)
        if not anatomy.feet:
            self._publish_stance(self._stance)
        self._watchdog = Watchdog(self, info.timeout, self._on_silence)
        self._motion.joint_names = info.joints
        self._report.use(info.joints, self._detector)
        if calibration:
            self.say(f"ready, with the calibration in {path}: {self._sensor.sensitivity_at_hand()}")
        elif info.task == "watch":
            self.say(self._calibrate_from_work())
        elif info.simulated:
            self.say(self._start_calibration(self._sensor))
        else:
            self.say(
                "not calibrated. Support the robot, clear the space around it and enable it. "
                "Then call the service pain/calibrate, and it will move at random."
            )
        while self._early and info.task == "watch":  # such as the start of a bag
            self._on_joint_states(self._early.popleft())

    def configure(self, settings: PainSensorParameters) -> None:
        if self._sensor:
            self._sensor.configure(settings)
            self._report.show_thresholds()

    def _ready_sensor(self) -> PainSensor:
        if self._sensor is None:
            raise ColbagError("no robot has appeared yet")
        return self._sensor

    def _calibrate(self) -> str:
        sensor = self._ready_sensor()
        if self.info and self.info.task == "watch":
            return self._calibrate_from_work()
        if self.info and not self.info.simulated and self.robot_state.mode != "active":
            sensor.acknowledge()
            raise ColbagError("enable the robot first, then call this again")
        return self._start_calibration(sensor)

    def _calibrate_from_work(self) -> str:
        self._ready_sensor().start_calibration(moving=False)
        return f"learning from the next {WATCHED_SECONDS:g} s of work; let nothing touch the robot"

    def _start_calibration(self, sensor: PainSensor) -> str:
        sensor.start_calibration()
        length = self.settings.calibration_seconds
        return f"calibrating: {length:g} s of random motion, to learn the normal loads"

    def _tell_mode(self, sensor: PainSensor, info: RobotInfo) -> None:
        enabled = self.robot_state.mode == "active"
        tell_sensor(sensor, enabled, info.simulated, info.switches_torque)

    def on_mode(self) -> None:
        if self._sensor and self.info:
            self._watchdog.feed()
            self._tell_mode(self._sensor, self.info)

    def _on_state(self, state: RobotState) -> None:
        before = self.robot_state
        super()._on_state(state)
        stopped = state.mode == "safe" and (
            before.mode == "active" or TORQUE_IS_OFF in state.detail
        )
        if self._box and stopped:
            self._box.stopped(state.detail)

    def _on_faults(self, message: Faults) -> None:
        self._faults = message.causes

    def _on_own_states(self, message: JointState) -> None:
        if self.info is None:
            self._early.append(message)
        elif not self.info.converted:
            self._on_joint_states(message)

    def _on_joint_states(self, message: JointState) -> None:
        if self._sensor is None:
            return
        stamp = seconds(message.header.stamp) or time.time()  # some drivers stamp nothing
        for sample in self._assembler.add(
            stamp, message.name, message.position, message.velocity, message.effort
        ):
            if self._felt and sample.time == self._felt.time:
                self._publish_feeling(self._felt)  # resent; it does not feed the watchdog
            else:
                self._watchdog.feed()
                self._feel(self._sensor, sample)

    def _feel(self, sensor: PainSensor, sample: Sample) -> None:
        reading = Reading(*sample, self._thermometers.read(), self._unknown)
        reading.imu = self._imu.read(sample.time)
        if self._faults:  # they say why a joint's values are missing
            lacking = np.array(sensor.anatomy.joints.names)[np.isnan(sample.effort)]
            reading.faults = {name: self._faults[name] for name in lacking if name in self._faults}
        feeling = sensor.feel(reading)
        if sensor.target is not None:
            set_stamp(self._motion.header.stamp, sample.time)
            self._motion.points[0].positions = array.array("d", sensor.target.tobytes())
            self._motions.publish(self._motion)
        self._publish(feeling, sensor.detail)
        self._signals.add(feeling)
        if self._box:
            self._box.add(sensor, reading, feeling)
        if sensor.detector is not self._detector:
            self._detector = sensor.detector
            self._report.use(sensor.anatomy.joints.names, sensor.detector)
            self._signals.use(sensor.anatomy, sensor.detector)
            if sensor.detector:
                self._file.save(sensor.detector.calibration)
                self.say(f"ready: {sensor.sensitivity_at_hand()}")
        self._report.update(feeling, sensor.detail)
        stance = Stance(feeling.posture, [sensor.anatomy.feet[k] for k in feeling.carrying])
        if stance != self._stance:
            self._stance = stance
            self._publish_stance(stance)

    def _on_silence(self) -> None:
        if not self.robot_is_quiet:
            self._fail(cause := "joint_states is silent, or its stamps stand still")
            if self._box:
                self._box.note("fault", cause)

    def _fail(self, cause: str) -> None:
        count, last = len(self._unknown), self._felt.time if self._felt else 0.0
        flags = np.zeros(count, np.int64)
        feeling = f.Feeling(last, "fault", self._unknown, np.zeros(count), flags, 0, {})
        self._publish(feeling, cause)
        self._report.update(feeling, cause)

    def _publish(self, feeling: f.Feeling, detail: str) -> None:
        feeling.cause = detail if feeling.status == "fault" else ""
        self._felt = FeelingMessage.of(feeling)
        self._digest.add(self._felt)
        self._publish_feeling(self._felt)

    def summary(self) -> dict[str, Any]:
        return {"status": self._report.status.status, "pain_events": self._report.events}

    def close(self) -> None:
        if self._sensor:
            self._watchdog.cancel()
            self._fail(f.ENDED)
            self._file.close()
        self._sensor = None

    def destroy_node(self) -> None:
        if self._compiler:
            self._compiler.cancel()
        if self._box:  # not in ``close``: the robot's safe state must not wait for the disk
            self._box.close()
        super().destroy_node()


NODE = PainSensorNode


def main() -> int:
    return run_executable(NODE)
