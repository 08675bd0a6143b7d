"""An agent on wall time that has no part in most steps, as in a fleet."""

import numpy as np
import pytest

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")

from rclpy.parameter import Parameter

from marl_ros.coordination.agent import MIDDLE, NOBODY
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.ros.nodes.hardware_agent import HardwareAgent
from marl_ros.ros.transport.messages import SITS_OUT
from marl_ros.tasks.scenario import load_task
from marl_ros.training.trainer import Trainer


def test_it_learns_across_steps_that_it_sat_out_but_not_across_a_lost_one(observer, tmp_path):
    task = load_task("arm")
    Trainer(task, 0).checkpoint().save(tmp_path / "arm.marl")
    told = {
        "scenario": task.settings.model_dump_json(),
        "policy": str(tmp_path / "arm.marl"),
        "driver": "ros2_control",
        "agent": "elbow_flex",
        "learn": True,
    }
    overrides = [Parameter(key, value=value) for key, value in told.items()]
    agent = HardwareAgent(context=observer.node.context, parameter_overrides=overrides)
    observer.executor.add_node(agent)
    tell, answers = agent.mail.percept.sender(observer.node, "/elbow_flex/percept"), []
    agent.mail.decision.listen(observer.node, "/elbow_flex/decision", lambda *m: answers.append(m))

    def updates_after(step, phase=MIDDLE, last_played=0):
        percept, count = np.zeros(1, agent.learner.spec.percept), len(answers)
        percept["phase"], percept["reward"] = phase, last_played
        percept["parents"] = percept["children"] = NOBODY
        tell(StepStamp(1, step), percept.view(float))
        observer.until(lambda: len(answers) > count)
        return int(agent.learner.state_dict(agent.team, 0)["steps"].sum())

    first = updates_after(0)
    updates_after(29, SITS_OUT, last_played=0)  # those before it were lost, which is no matter
    assert updates_after(30) == first + 1
    updates_after(59, SITS_OUT, last_played=45)
    assert updates_after(60) == first + 1
    agent.close()
    agent.destroy_node()
