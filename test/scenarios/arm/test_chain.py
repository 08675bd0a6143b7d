"""Kinematics and the safety filter, against PyBullet and brute force."""

from contextlib import closing

import numpy as np
import pytest

from marl_ros.compiling import bound, compiled
from marl_ros.robots.arm import chain as kinematics
from marl_ros.robots.arm.obstacles import SHAPES, Obstacle, obstacle_distance, write_obstacles
from marl_ros.robots.arm.safety import AMPLE, Move, filter_move, grant_slack
from marl_ros.scenarios.arm.simulator import ArmSimulator
from marl_ros.scenarios.arm.world import pose_as_sensed
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop


def random_poses(arm, count):
    limits = arm.model.limits
    return np.random.default_rng(5).uniform(limits["lower"], limits["upper"], (count, len(limits)))


def test_the_shipped_arm_has_the_so101s_dimensions():
    arm = load_task("arm")
    assert arm.agents == ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"]
    tip_at_zero = bound(pose_as_sensed, arm.world())()
    assert tip_at_zero == pytest.approx((0.39136, 0, 0.22647), abs=1e-4)  # from its makers' URDF


def test_tips_and_clear_poses_agree_with_pybullet(arm):
    world, touching = arm.world(), 0
    tip = bound(pose_as_sensed, world)
    with closing(ArmSimulator(arm, world)) as simulator:
        for world.sensed[:] in random_poses(arm, 400):
            simulator.reset()
            link = simulator.bullet.getLinkState(simulator.arm, simulator.links["tool0"], 0, 1)
            assert tip() == pytest.approx(link[4], abs=1e-6)
            simulator.bullet.performCollisionDetection()
            if any(point[8] < 0 for point in simulator.bullet.getContactPoints()):
                touching += 1
                assert compiled(kinematics.room)(world.chain, world.sensed, AMPLE) < 0
    assert touching, "some of these poses should be in the table"


def test_no_filtered_move_breaks_a_limit_or_touches_anything_on_the_way(arm):
    world, rng, room = arm.world(), np.random.default_rng(0), compiled(kinematics.room)
    chain, joints, stopped = world.chain, arm.model.limits, 0
    box = Obstacle(
        at=np.multiply((0.5, 0.2, 0.5), arm.model.reach).tolist(), size=[0.2 * arm.model.reach] * 3
    )
    write_obstacles(chain.obstacles, [box])
    bound(loop.begin, world)(0, 0, False)
    positions, move = world.sensed.copy(), Move(*np.zeros((3, len(joints))))
    for step in range(1500):
        if step % 50 == 0:  # pushing one way for long runs into things
            push = rng.choice([-9.0, -1, -0.4, 0, 0.4, 1, 9, np.nan], len(joints))
        move.wanted[:] = push
        compiled(filter_move)(chain, positions, room(chain, positions, AMPLE), move)
        assert np.all(np.abs(move.allowed) <= 1)
        stopped += np.any(move.allowed != move.wanted)
        for share in np.linspace(0.1, 1, 10):
            on_the_way = positions + share * move.allowed * joints["step"]
            assert room(chain, on_the_way, AMPLE) > -chain.margin
        positions = on_the_way
        inside = (joints["lower"] - 1e-9 <= positions) & (positions <= joints["upper"] + 1e-9)
        assert np.all(inside | joints["endless"])
    assert stopped, "the filter was never needed"


def test_an_arm_that_is_too_low_may_rise_but_not_sink():
    arm = load_task("arm")
    chain, pressed = arm.world().chain, np.array([0, 0.9, 0.3, 0, 0.0])
    assert compiled(grant_slack)(chain, pressed, True)
    room = compiled(kinematics.room)(chain, pressed, AMPLE)
    assert compiled(kinematics.room)(arm.world().chain, pressed, AMPLE) < 0  # without the slack
    for lift, allowed in ((1, 0), (-1, -1)):
        move = Move(np.array([0, lift, 0, 0, 0.0]), np.zeros(5), np.zeros(5))
        compiled(filter_move)(chain, pressed, room, move)
        assert move.allowed[1] == allowed


@pytest.mark.parametrize("seed", range(40))
def test_segment_distance_matches_brute_force(seed):
    a, b, c, d = np.random.default_rng(seed).normal(size=(4, 3))
    b, d = [(b, d), (a, d), (b, c), (b, c + 2 * (b - a))][seed % 4]  # also points, and parallels
    shares = np.linspace(0, 1, 400)[:, None]
    gaps = (a + shares * (b - a))[:, None] - (c + shares * (d - c))[None]
    found = compiled(kinematics.segment_distance)(*map(tuple, (a, b, c, d)))
    assert -5e-3 < found - np.linalg.norm(gaps, axis=2).min() < 1e-9


@pytest.mark.parametrize("shape", SHAPES)
def test_an_obstacles_distance_matches_pybullets(shape):
    rng, arm = np.random.default_rng(2), load_task("arm")
    world = arm.world()
    with closing(ArmSimulator(arm, world)) as simulator:
        bullet = simulator.bullet
        dot = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_SPHERE, 1e-4))
        for _ in range(10):
            at, size, rpy, a, b = map(
                tuple, rng.uniform(0.05, 0.6, (5, 3)) * [[1], [0.5], [9], [1], [1]]
            )
            write_obstacles(
                world.chain.obstacles, [Obstacle(at=at, size=size, rpy=rpy, shape=shape)]
            )
            simulator.reset()
            theirs = []
            for point in np.linspace(a, b, 200):
                bullet.move(dot, point)
                theirs.append(bullet.getClosestPoints(dot, *simulator.obstacles, 9)[0][8])
            ours = compiled(obstacle_distance)(world.chain.obstacles[0], a, b, np.inf)
            assert ours == pytest.approx(min(theirs), abs=2e-3)
