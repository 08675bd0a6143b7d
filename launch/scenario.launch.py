"""Any task's nodes, a process each, with RViz: `scenario.launch.py config:=FILE`.

The other launch files include this one. It imports only the standard library and ROS, since `ros2`
runs under the system's Python, and leaves all the rest to `marl-ros-node`.
"""

import atexit
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ament_index_python.packages import get_package_prefix
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

EXECUTABLE = str(Path(get_package_prefix("marl_ros"), "lib", "marl_ros", "marl-ros-node"))
# Seconds to save in, before launch follows SIGINT with SIGTERM, and that with SIGKILL.
PATIENT = {"output": "screen", "sigterm_timeout": "30", "sigkill_timeout": "30"}
ENDS_ALL = {"on_exit": lambda event, context: None if context.is_shutdown else Shutdown()}
RESPAWNS = {"respawn": True, "respawn_delay": 1.0}


def generate_launch_description():
    arguments = json.loads(subprocess.check_output([EXECUTABLE, "arguments"]))
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in arguments
    ]
    start = OpaqueFunction(function=plan_then_start, args=[[each.name for each in declared]])
    return LaunchDescription([*declared, start])


def plan_then_start(context, names):
    """Planning checks the arguments, and trains the default policy if it is not yet cached."""
    folder = Path(tempfile.mkdtemp(prefix="marl_ros-"))
    atexit.register(shutil.rmtree, folder)
    given = context.launch_configurations
    texts = {name: given.get(name, "") for name in (*names, *given["keys"].split(","))}
    path = folder / "plan.json"

    def start(event, context):
        if context.is_shutdown:
            return None
        if not path.exists():
            raise RuntimeError("marl_ros started no node; the planner's error is above")
        return processes(json.loads(path.read_text()), folder)

    command = [EXECUTABLE, "plan", json.dumps(texts), str(path)]
    return [ExecuteProcess(cmd=command, name="planner", on_exit=start, **PATIENT)]


def processes(plan, folder):
    inherited = {k: v for k, v in os.environ.items() if k not in plan["unset_environment"]}
    environment = inherited | plan["set_environment"]
    actions = [node(environment, **process) for process in plan["processes"]]
    if plan["out"]:
        keep_claim(Path(plan["claim"]))
        actions.append(LogInfo(msg=f"what is learned is saved in {plan['out']}"))
    return [*actions, rviz(plan, folder, environment)] if plan["rviz"] else actions


def node(environment, parameters, remappings, respawn, **identity):
    # Without a type, launch_ros would read a string as YAML.
    values = {key: ParameterValue(v, value_type=type(v)) for key, v in parameters.items()}
    return Node(
        package="marl_ros",
        executable="marl-ros-node",
        parameters=[values],
        remappings=list(remappings.items()),
        env=environment,
        **identity,
        **PATIENT,
        **(RESPAWNS if respawn else ENDS_ALL),
    )


def keep_claim(lock):
    """Keep other runs off the checkpoint that the nodes learn into, as the planner did."""
    try:
        fcntl.flock(os.open(lock, os.O_CREAT | os.O_WRONLY, 0o666), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise RuntimeError("another run is writing the checkpoint; give another out:=") from None
    atexit.register(lock.unlink, missing_ok=True)


def rviz(plan, folder, environment):
    if not (shutil.which("rviz2") and os.environ.get("DISPLAY")):
        return LogInfo(msg="going on without RViz, which needs the rviz2 package and a display")
    path = folder / "marl_ros.rviz"
    path.write_text(plan["rviz"])
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(path)],
        parameters=[{"use_sim_time": plan["use_sim_time"]}],
        env=environment,
    )
