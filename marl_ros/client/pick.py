"""Run the pick-and-place program on a running arm, simulated or real."""

import argparse
import math
from contextlib import suppress

import numpy as np
from geometry_msgs.msg import PoseStamped
from transforms3d.euler import quat2euler

from marl_ros.client import Arm
from marl_ros.ros.transport import qos
from marl_ros.scenarios.pick.places import random_place
from marl_ros.scenarios.pick.program import pick_and_place


def keep_picking(arm: Arm, namespace: str) -> None:
    """Carry the simulated block from side to side, until a goal fails or the run ends."""
    rng, block = np.random.default_rng(0), PoseStamped()

    def on_block(message: PoseStamped) -> None:
        block.header, block.pose = message.header, message.pose

    arm.node.create_subscription(
        PoseStamped, f"/{namespace.strip('/')}/block", on_block, qos.SENSOR
    )
    arm.expect(lambda: block.header.frame_id, "the block's pose")
    while True:
        at, turn = block.pose.position, block.pose.orientation
        target = random_place(rng, -at.y)
        pick_and_place(arm, (at.x, at.y), target, quat2euler([turn.w, turn.x, turn.y, turn.z])[2])
        error = math.dist((block.pose.position.x, block.pose.position.y), target)
        arm.node.get_logger().info(f"put the block {1000 * error:.1f} mm from its place")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--source", "--target"):
        parser.add_argument(name, type=float, nargs=2, metavar=("X", "Y"))
    parser.add_argument("--yaw", type=float, default=0.0, help="the block's, in radians")
    parser.add_argument("--namespace", default="arm")
    given = parser.parse_args()
    if (given.source is None) != (given.target is None):
        parser.error("give both places, or for the simulated block neither")
    with suppress(KeyboardInterrupt), Arm(given.namespace) as arm:
        try:
            if given.source:
                pick_and_place(arm, given.source, given.target, given.yaw)
            else:
                keep_picking(arm, given.namespace)
        except (RuntimeError, TimeoutError) as failure:
            raise SystemExit(f"the pick program has stopped: {failure}") from None


if __name__ == "__main__":
    main()
