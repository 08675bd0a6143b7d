"""Processes that `hardware.py` starts, which look inside the nodes."""

import json
import os
import sys
import time
from pathlib import Path

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from marl_ros.cli.main import main
from marl_ros.ros.drivers.ros2_control.driver import RealArm
from marl_ros.ros.nodes.supervisor import SupervisorNode
from marl_ros.ros.robots.joints import STATES, TRAJECTORY
from marl_ros.ros.transport import qos


def traced(*words):
    """`marl-ros run`, printing when each step read the joints, and when they had been sensed."""
    read, times = RealArm.read, []

    def noting(arm):
        times.append([time.monotonic(), arm._arm.sensed_at])
        read(arm)

    RealArm.read, sys.argv[1:] = noting, ["run", *words]
    try:
        main()
    finally:
        print(*times, sep="\n")


def hurried(steps):
    """`marl-ros run` on an arm that is at once where it is sent, printing its memory ten times."""
    build, steps, reports = SupervisorNode.__init__, int(steps), [0]

    def with_an_arm(node, *arguments, **options):
        build(node, *arguments, **options)
        state = JointState(name=node.task.model.names, position=[0.0] * len(node.task.agents))
        publisher = node.create_publisher(JointState, STATES, qos.RELIABLE)

        def follow(trajectory):
            state.position = trajectory.points[-1].positions

        def step_again(**_):
            if not node.run.team.trouble:
                node.run.enable()
                node.pace._due = 0
                publisher.publish(state)
            if node.statistics.steps >= (reports[-1] + 1) * steps / 10:
                reports.append(reports[-1] + 1)
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                resident = pages * os.sysconf("SC_PAGESIZE") / 1e6
                print(
                    json.dumps({"steps": node.statistics.steps, "MB": resident}),
                    file=out,
                    flush=True,
                )

        node.create_subscription(JointTrajectory, TRAJECTORY, follow, qos.RELIABLE)
        node.create_timer(0.1, lambda: publisher.publish(state))
        node._draw = step_again

    SupervisorNode.__init__, out, sys.stdout = with_an_arm, sys.stdout, sys.stderr
    sys.argv[1:] = ["run", "arm", "--driver", "ros2_control", "--learn", "--steps", str(steps)]
    sys.argv += ["--set", "hardware.exploration=0.05"]
    main()


if __name__ == "__main__":
    {"traced": traced, "hurried": hurried}[sys.argv[1]](*sys.argv[2:])
