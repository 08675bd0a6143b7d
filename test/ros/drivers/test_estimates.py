"""The parts that turn imperfect readings into a state. They do no I/O."""

import cmath
import math

import numpy as np
import pytest
from nav_msgs.msg import Odometry

from marl_ros.compiling import compiled
from marl_ros.robots.arm.chain import room
from marl_ros.robots.bases import yaw
from marl_ros.ros.drivers.diff_drive.locators import Odometer
from marl_ros.ros.drivers.freshness import Freshness
from marl_ros.ros.drivers.setpoints import Setpoints
from marl_ros.tasks.scenario import load_task
from marl_ros.training.policy import signature


def test_news_is_as_old_as_its_delay_on_any_clock():
    news = Freshness()
    assert news.accept(5000.0, now=1.0)
    assert not news.accept(5000.0, now=1.1)
    assert news.accept(5000.1, now=2.0)  # it waited in a queue
    assert news.sensed_at < 1.25
    assert news.accept(3.0, now=2.1)  # the robot's clock was set back
    assert news.sensed_at == pytest.approx(2.1)


def test_a_sagging_joint_does_not_creep_and_a_jammed_one_is_not_forced():
    joints = load_task("arm").model.limits
    setpoints, measured, sag = Setpoints(joints), np.zeros(5), 0.03
    move = np.array([0.01, 0, 0, 0, 0])
    for _ in range(50):
        setpoints.resting(measured)
        setpoints.advance(move, measured)
        measured = setpoints.positions - sag
    assert measured == pytest.approx([0.5 - sag, *[-sag] * 4])
    assert setpoints.resting(measured) == pytest.approx(measured, abs=1e-6)
    for move in np.random.default_rng(0).uniform(0, 0.1, (200, 5)):
        setpoints.resting(measured)
        setpoints.advance(move, measured)
        assert np.all(np.abs(setpoints.positions - measured) <= joints["step"] + 1e-12)


def odometry(x, angle, speed=0.0):
    message = Odometry()
    pose = message.pose.pose
    pose.position.x, message.twist.twist.linear.x = x, speed
    pose.orientation.z, pose.orientation.w = math.sin(angle / 2), math.cos(angle / 2)
    return message


def test_odometry_starts_from_its_start_pose_and_a_reset_loses_the_robot():
    odometer = Odometer((1.0, 2.0, math.pi / 2), max_speed=0.22)
    assert odometer.take(odometry(0.5, 2.0, speed=0.2), now=10.0)
    state, heading = np.array(odometer.state(now=10.1)), math.pi / 2 + 2
    assert complex(*state[:2]) == pytest.approx(1 + 2.5j + cmath.rect(0.02, heading))
    assert yaw(state) == pytest.approx(heading - math.tau)
    assert not odometer.take(odometry(math.nan, 0.0), now=10.1)
    assert not odometer.lost
    odometer.take(odometry(0.0, 0.0), now=40.0)
    assert odometer.lost


def test_a_real_arm_keeps_a_wider_margin_with_the_same_policy():
    usual, wary = load_task("arm"), load_task("arm", ["hardware.margin=0.02"])
    assert signature(usual) == signature(wary)
    poses = np.random.default_rng(0).uniform(-1.6, 1.6, (500, 5))
    chains = usual.world().chain, usual.real_world().chain, wary.real_world().chain
    clear = np.array([[compiled(room)(c, pose, 0.0) >= 0 for pose in poses] for c in chains])
    assert np.all(clear[0] >= clear[1])
    assert clear[0].sum() > clear[1].sum() > clear[2].sum() > 0.7 * clear[0].sum()
