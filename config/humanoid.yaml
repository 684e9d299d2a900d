# Every parameter, at its default. Copy this file and keep only what you change.
# Written by `make docs` from the definitions in the source.

/**/robot:
  ros__parameters:
    # Serial device of the servo bus; empty for the map's
    port: ""
    # The verified servo map; empty for servos.yaml
    servo_map: ""
    # Enable hardware once, at the start, without robot/enable
    enable: false
    # Once enabled, start the calibration motion if none is stored
    calibrate: false
    # Reads of hardware a second; 0 is what the bus can carry (≥ 0, ≤ 500)
    control_rate: 0.0
    # Seconds of a node's silence that stop hardware (≥ 0.05, ≤ 2.5)
    timeout: 0.1
    # Seconds that a servo's answer may be late (≥ 0.002, ≤ 1)
    bus_timeout: 0.025
    # ros2_control: a controller's joint_trajectory or commands topic
    controller_topic: "joint_trajectory_controller/joint_trajectory"
    # ros2_control: the controller's joints in its order; empty for all
    # controller_joints: []
    # ros2_control: how many nodes publish joint_states (≥ 1, ≤ 16)
    joint_state_sources: 1
    # ros2_control: of the efforts; none estimates them from the position (Nm, amperes, none, percent, raw)
    effort_unit: "Nm"
    # ros2_control: the model of all servos, or of each controller joint
    # servo_models: []
    # ros2_control: the servos' supply; 0 is the rated (≥ 0, ≤ 60)
    servo_volts: 0.0
    # ros2_control: the servos' P gain; 0 is the usual (≥ 0, ≤ 16383)
    servo_p_gain: 0
    # sim, dynamixel, feetech, ros2_control, or the name of your driver
    backend: "sim"
    # A built-in robot. auto: the humanoid, unless `urdf` is given (auto, humanoid, so101)
    robot: "auto"
    # URDF or xacro file of your own robot
    urdf: ""
    # The physics engine of the back end sim (mujoco, pybullet)
    simulator: "pybullet"
    # Who leads: a learner, your controller, a teacher or a gait. Or only watch (external, learner, teach, walk, watch)
    task: "learner"
    # The method that the other nodes run (default, paper)
    method: "default"
    # fixed: bolted down or supported. auto: floating if on two legs (auto, fixed, floating)
    base: "auto"
    # End links of the arms; empty finds them in the tree
    # arms: []
    # Joints that grip; empty finds them in the tree
    # grippers: []
    # watch: the joints to feel; empty for all with an effort
    # joints: []
    # Simulated seconds a second; 0 is unthrottled (≥ 0, ≤ 100)
    speed: 1.0
    # Whether a simulated hand guides and shoves the learning robot
    hand: true
    # Seed of the simulated hand and sensors (≥ 0)
    seed: 0

/**/pain_sensor:
  ros__parameters:
    # paper: raw load past μ+3σ. default: unexplained load, and heat (default, paper)
    method: "default"
    # Divides every pain threshold: at 2, half the load hurts (≥ 0.1, ≤ 10)
    sensitivity: 1.0
    # Further factors for single joints, each as NAME=2
    # sensitivity_by_joint: []
    # Length of the random motion, in robot seconds (≥ 10, ≤ 600)
    calibration_seconds: 45.0
    # Share of a servo's full effort at which calibration stops (> 0, ≤ 1)
    calibration_ceiling: 0.6
    # Share of a joint's top speed that the random motion reaches (> 0, ≤ 1)
    calibration_speed: 0.6
    # How far the random motion takes a joint from its start (> 0, ≤ 3.2)
    calibration_range: 1.6
    # Share of full effort that hurts even when it is explained (> 0, ≤ 1)
    overload_limit: 0.8
    # Share of full effort to which a gripper's grip is limited (> 0, ≤ 1)
    grip_limit: 0.15
    # Share of an arm's full effort that a gripped weight may take, held out (≥ 0, ≤ 1)
    payload_limit: 0.5
    # Heat hurts this many °C below a servo's shutdown (≥ 2, ≤ 40)
    heat_margin: 10.0
    # For predicted heat: °C that a stalled servo would settle up by (> 0)
    stall_heating: 800.0
    # For predicted heat: a servo's thermal time constant, s (≥ 1)
    thermal_time: 900.0
    # Seed of the random motion (≥ 0)
    seed: 0
    # A calibration to use, such as one made from logs; it is only read
    calibration_file: ""
    # Disk space of the black box; 0 switches it off (≥ 0, ≤ 1.04858e+06)
    black_box_mib: 200
    # Joint states that may wait; task watch takes 5000 (≥ 1, ≤ 100000)
    queue: 10

/**/task_learner:
  ros__parameters:
    # paper: eq. 4 and 5 alone. default: like states share experience (default, paper)
    method: "default"
    # α of eq. 4; 0 takes the method's tuned value (≥ 0, ≤ 1)
    learning_rate: 0.0
    # τ of eq. 5; 0 takes the method's tuned value (≥ 0)
    temperature: 0.0
    # Seed of the choice of actions (≥ 0)
    seed: 0

/**/pain_learner:
  ros__parameters:
    # paper: eq. 4 and 5 alone. default: like states share experience (default, paper)
    method: "default"
    # α of eq. 4; 0 takes the method's tuned value (≥ 0, ≤ 1)
    learning_rate: 0.0
    # τ of eq. 5; 0 takes the method's tuned value (≥ 0)
    temperature: 0.0
    # Seed of the choice of actions (≥ 0)
    seed: 0
    # When to try and learn actions. auto: in simulation with task learner (auto, in_simulation, never)
    explore: "auto"
    # A pain table to start from, such as one learned in simulation
    table: ""

/**/action_adjuster:
  ros__parameters:
    # paper: the most probable proposal wins. default: pain always wins (default, paper)
    method: "default"
    # Share of its pain threshold that a hurt joint presses with (≥ 0.1, ≤ 0.8)
    press_limit: 0.45
    # Radians that a joint gives way to a load that does not fall (≥ 0, ≤ 1.5)
    give_way_limit: 0.48
    # The least joint speed (rad/s) at which the robot catches up (> 0)
    wary_speed: 0.3
    # How long a place that hurt is approached slowly (≥ 0)
    memory_seconds: 600.0
    # Seconds that a learner's task waits after pain (≥ 0, ≤ 60)
    rest_after_pain: 0.2
    # Radians from its end at which a trajectory succeeds (> 0, ≤ 3.2)
    goal_tolerance: 0.1
    # Seconds without progress after which a trajectory fails (≥ 0.2, ≤ 600)
    stall_time: 2.0

/**/walker:
  ros__parameters:
    # Seconds after the last cmd_vel at which it stops (> 0, ≤ 10)
    cmd_vel_timeout: 0.5

/**/robot_view:
  ros__parameters:
    # Port of the page, or the next free one; 0 takes any (≥ 0, ≤ 65535)
    http_port: 8080
