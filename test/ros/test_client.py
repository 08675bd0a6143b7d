"""The client and the ends of goals, on a simulated arm."""

import signal

import manual
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from marl_ros.client import Arm

RUN = "run", "arm", "--driver", "model", "--set", "training_steps=400000"
LEFT, RIGHT = (0.38, 0.15, 0.15), (0.38, -0.15, 0.15)


def test_each_goal_ends_in_its_own_way(cli, domain, capsys):
    running = cli.start(*RUN)
    with Arm(patience=240) as arm:
        assert arm.move_to(LEFT).succeeded
        assert arm.move_to(LEFT).succeeded
        far = arm.move_to((2, 0, 0))
        assert (far.state, "unreachable" in far.reason) == ("refused", True)
        assert arm.move_to(RIGHT, timeout=0).state == "canceled"
        first, second = (arm.move_to(goal, wait=False) for goal in ((0.1, 0.3, 0.2), RIGHT))
        assert (first.wait().state, second.wait().state) == ("canceled", "succeeded")

        stopped = arm.move_to(LEFT, wait=False)
        arm.estop()
        assert stopped.wait().reason == "stopped by /estop; call /enable"
        assert arm.move_to(LEFT).state == "refused"

        imports, example, *_ = manual.blocks("topics", "py")[0].split("\n\n")
        exec(f"{imports}\n{example}")
        assert capsys.readouterr().out.startswith("True reached the goal")

        last = arm.move_to((0.1, -0.3, 0.2), wait=False)
        running.send_signal(signal.SIGINT)
        assert last.wait().state == "failed"
    assert running.wait() == 0


def test_a_client_says_what_it_waited_for(domain):
    with Arm(patience=0.2) as arm, pytest.raises(TimeoutError, match="publishes /arm/status"):
        arm.move_to(LEFT)


def test_an_agent_that_never_answers_is_named(cli, domain):
    running = cli.start(*RUN, "--agents", "shoulder_pan,shoulder_lift,elbow_flex,wrist_flex")
    cli.wait_for(running, "waiting for wrist_roll")
