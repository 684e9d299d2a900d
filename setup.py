"""Build with colcon (ament_python) or pip. Metadata lives here: colcon misreads [project]."""

from glob import glob

from setuptools import find_packages, setup

NODES = {
    "humanoid": [
        "robot",
        "pain_sensor",
        "task_learner",
        "pain_learner",
        "action_adjuster",
        "walker",
        "robot_view",
    ],
    "dino": ["dino", "actor_critic", "colbagging", "studio"],
}
ROS_WHEELS = [
    "ros-rclpy[fastrtps]>=7.1.6,<10",
    "ros-std-msgs",
    "ros-std-srvs",
    "ros-sensor-msgs",
    "ros-geometry-msgs",
    "ros-trajectory-msgs",
    "ros-diagnostic-msgs",
    "ros-visualization-msgs",
]
EXTRAS = {
    "web": ["viser>=1.1,<1.2", "aiohttp>=3.9"],
    "logs": ["pyarrow>=14", "pandas>=2"],
    "plots": ["matplotlib>=3.5"],
    "servos": ["dynamixel-sdk>=3.8.2", "ftservo-python-sdk>=2"],
    "imitation": ["torch>=2.2", "safetensors>=0.4"],
    "tdts": ["scikit-learn>=1.6", "threadpoolctl>=3.1"],
    "sim": ["pybullet>=3.2.5"],
    "mujoco": ["mujoco>=3.3"],
    "cluster": ["distributed>=2024.1"],
}

setup(
    name="colbag",
    version="0.1.0",
    description="A sense of pain for small servo robots, and skills learned from people",
    license="Apache-2.0",
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"colbag": ["py.typed", "web/**/*.html", "web/**/*.css", "web/**/*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["config/colbag"]),
        ("share/colbag", ["package.xml"]),
        *((f"share/colbag/{name}", glob(f"{name}/*.*")) for name in ("launch", "urdf", "config")),
    ],
    install_requires=[
        "numpy>=1.21.5",
        "scipy>=1.8",
        "numba>=0.55,!=0.58.0",
        # trimesh 5 claims to work with Humble's NumPy 1.21, but cannot be imported there.
        "trimesh>=4",
        "trimesh<5; python_version<'3.11'",
        "gymnasium>=1.0",
        "msgspec>=0.18",
        "PyYAML>=5.4",
        "xacro>=2",
        "defusedxml>=0.7",
        "platformdirs>=2.5",
        "filelock>=3.6",
        "joblib>=1.3",
        "tabulate>=0.8",
        "tqdm>=4.60",
        "rosbags>=0.11",
    ],
    extras_require={
        **EXTRAS,
        "ros": ROS_WHEELS + EXTRAS["web"] + EXTRAS["servos"] + EXTRAS["sim"],
        "all": [name for names in EXTRAS.values() for name in names],
        "test": [
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "hypothesis",
            "psutil",
            "playwright",
            "rustypot; python_version<'3.14'",  # it has no later wheels
        ],
    },
    entry_points={
        "console_scripts": [
            "colbag = colbag.cli.main:main",
            *(
                f"{node} = colbag.ros.{graph}.{node}:main"
                for graph, nodes in NODES.items()
                for node in nodes
            ),
        ]
    },
)
