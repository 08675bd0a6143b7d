"""Multi-agent reinforcement learning over ROS 2 coordination graphs.

These names are the public API. Each is imported when it is first used.
"""

from marl_ros.lazy import on_demand

__version__ = "0.2.0"

_API = {
    # Train and evaluate.
    "tasks.scenario": "load_task",
    "training.trainer": "train Trainer",
    "training.evaluation": "evaluate",
    "training.checkpoint": "Checkpoint",
    "errors": "InputError",
    # Write a task.
    "tasks.task": "Task TaskSettings World",
    "tasks.conformance": "check_task",
    "coordination.agent": "AgentSpec Body FIRST MIDDLE TERMINAL TRUNCATED NOBODY Learner Mailboxes",
    "compiling": "kernel kernels",
    "arrays": "record",
    "learning.randomness": "restart uniform between below normal",
    # Put it on differential-drive robots, which brings PyBullet, RViz and hardware.
    "ros.robots.bases_task": "BasesTask BasesSettings",
    "robots.bases": "Base STATE_SIZE COMMAND_SIZE robot_names position heading yaw put drive",
    "robots.urdf": "read_urdf",
    "physics.simulator": "Simulator",
    # Join a running team. `marl_ros.client` gives one its goals.
    "ros.nodes.outside_agent": "OutsideAgent",
}
_HOMES = {name: module for module, names in _API.items() for name in names.split()}

__all__ = list(_HOMES)
__getattr__ = on_demand(__name__, **_HOMES)
