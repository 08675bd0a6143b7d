"""What there is to show of a fleet, for RViz and for GIFs alike."""

from colorsys import hsv_to_rgb
from typing import NamedTuple

from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.maps.roadmap import NO_NODE
from marl_ros.scenarios.fleet.state import PARKED, STOPPED, UNREACHABLE, Traffic

GOLDEN = 0.618  # of a turn from one robot's hue to the next


class Command(NamedTuple):
    """A conflict at the last tick. The sender is the parent, who asks first."""

    sender: int
    receiver: int
    accepted: bool  # whether the receiver gave way; if not, the sender chose again


def colour(robot: int) -> tuple[float, float, float]:
    return hsv_to_rgb((0.6 + GOLDEN * robot) % 1, 0.7, 0.85)


def commands(traffic: Traffic) -> list[Command]:
    if not traffic.episode["is_settled"][0]:
        return []
    ranks, shown = traffic.robots["rank"].tolist(), []
    for robot, winner in enumerate(traffic.robots["followed"].tolist()):
        if winner != NOBODY and traffic.robots["mode"][robot] != STOPPED:
            accepted = ranks[winner] < ranks[robot]
            shown.append(
                Command(winner, robot, True) if accepted else Command(robot, winner, False)
            )
    return shown


def path(traffic: Traffic, robot: int) -> list[complex]:
    """From a robot to its goal, by one of the shortest ways. Empty if it has none."""
    own, distances = traffic.robots[robot], traffic.distances[robot]
    is_home = own["mode"] == PARKED and own["node"] == own["goal"]
    if own["mode"] == STOPPED or is_home or not traffic.episode["is_settled"][0]:
        return []
    lanes, nodes, move = traffic.nodes["next"], [int(own["node"]), int(own["next"])], 1
    while 0 < distances[nodes[-1]] < UNREACHABLE:
        ends = lanes[nodes[-1]].tolist()
        nearer = [
            k
            for k, end in enumerate(ends)
            if end != NO_NODE and distances[end] < distances[ends[0]]
        ]
        move = move if move in nearer else nearer[0]
        nodes.append(ends[move])
    return [complex(own["at"]), *traffic.nodes["at"][nodes].tolist()]


def floor_extent(traffic: Traffic, region: int) -> tuple[complex, complex]:
    """The lower left and upper right corners of a box round a region of the roadmap."""
    at = traffic.nodes["at"][traffic.regions[region] : traffic.regions[region + 1]]
    border = traffic.rules.cell * (0.8 + 0.8j)
    return complex(at.real.min(), at.imag.min()) - border, complex(
        at.real.max(), at.imag.max()
    ) + border
