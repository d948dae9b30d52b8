"""All metadata lives here: colcon cannot read it from setup.cfg or a [project] table."""

from pathlib import Path

from setuptools import find_packages, setup

# Third-party builds of ROS 2 for a plain virtual environment. Never install them over a sourced ROS.
MESSAGES = ["diagnostic-msgs", "geometry-msgs", "nav-msgs", "sensor-msgs", "std-srvs", "visualization-msgs"]
HAS_WHEELS = "sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.14'"


def ros_wheels(prefix: str, rclpy: str, messages: str) -> list[str]:
    wheels = [f"rclpy[fastrtps]=={rclpy}", *(f"{name}=={messages}" for name in MESSAGES)]
    return [f"{prefix}-{wheel}; {HAS_WHEELS}" for wheel in wheels]


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path().glob(pattern) if path.is_file())


setup(
    name="smart_rl",
    version="0.1.0",
    description="A mobile robot learns a task from a reward and a few minutes of imperfect driving.",
    maintainer="The smart_rl maintainers",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["smart_rl", "smart_rl.*"]),
    package_data={
        "smart_rl": ["py.typed", "robot/presets/*.yaml", "tasks/shipped/*.yaml", "ros/gazebo/bridge.yaml"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/smart_rl"]),
        ("share/smart_rl", ["package.xml"]),
        ("share/smart_rl/launch", files("launch/*.py")),
        ("share/smart_rl/config", files("config/*")),
    ],
    install_requires=[
        "click>=8.0",
        "joblib",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "pillow",
        "pyyaml",
        "rich>=11",
        "scikit-learn",
        "scipy>=1.8",
    ],
    extras_require={
        "ros": ros_wheels("ros", "9.1.2", "5.5.1"),  # Kilted
        "ros-jazzy": ros_wheels("ros-jazzy", "7.1.6", "5.3.6"),
        "bags": ["rosbags>=0.11.9", "lz4", "backports.zstd; python_version < '3.14'"],
        "gym": ["gymnasium>=1.0"],
        "bench": ["dask[distributed]", "ir-sim>=2.12", "optuna", "stable-baselines3>=2.7"],
        "test": ["hypothesis", "pytest"],
        "dev": ["import-linter", "mypy", "pytest-xdist", "ruff", "types-PyYAML"],
    },
    entry_points={
        "console_scripts": [
            "smart-rl = smart_rl.cli.main:main",
            "learner = smart_rl.cli.nodes:run_learner",
            "simulator = smart_rl.cli.nodes:run_simulator",
            "watchdog = smart_rl.cli.nodes:run_watchdog",
        ]
    },
)
