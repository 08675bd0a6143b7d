"""The gripper, and pick and place in PyBullet."""

import pytest

from marl_ros.robots.arm.gripper import SQUEEZE, Grip
from marl_ros.scenarios.pick import simulator
from marl_ros.tasks.scenario import load_task
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.evaluation import evaluate


@pytest.fixture
def picker(trained):
    signature = trained.header.signature | {"task": "pick"}
    return Checkpoint(trained.header.model_copy(update={"signature": signature}), trained.agents)


def test_the_block_is_carried_past_the_box_and_put_down(picker):
    result = evaluate(load_task("pick"), picker, 6)
    assert (result["success_rate"], result["contacts"]) == (1, 0)


def test_only_friction_holds_the_block(picker, monkeypatch):
    monkeypatch.setattr(simulator, "FINGER_FRICTION", 0.0)
    assert evaluate(load_task("pick"), picker, 2)["success_rate"] == 0


def test_the_fast_model_claims_no_pick(picker):
    assert evaluate(load_task("pick"), picker, 2, backend="model")["success_rate"] is None


@pytest.mark.parametrize(("thing", "holds"), [(0.0, False), (0.4, True)])
def test_a_lagging_jaw_closes_with_a_bounded_lead_and_knows_what_it_met(thing, holds):
    grip, sensed = Grip(1.0, 0.0, period=0.1), 1.0
    while not (grip.has_arrived or grip.is_stopped):
        command = grip.step(sensed)
        assert sensed - command <= SQUEEZE + 1e-9
        sensed = max(thing, sensed + 0.4 * (command - sensed))
    assert grip.is_holding == holds
    assert sensed == pytest.approx(thing, abs=0.04)
