"""RViz markers in the fixed frame, and the coordination graph drawn with them."""

from collections.abc import Iterable, Sequence

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from marl_ros.arrays import Floats
from marl_ros.coordination.agent import NOBODY, Mailboxes
from marl_ros.ros.viz.frames import FIXED_FRAME

GREEN = ColorRGBA(r=0.1, g=0.8, b=0.3, a=1.0)
RED = ColorRGBA(r=0.95, g=0.25, b=0.2, a=1.0)
BLUE = ColorRGBA(r=0.25, g=0.55, b=1.0, a=1.0)
WHITE = ColorRGBA(r=0.95, g=0.95, b=0.95, a=1.0)
WOOD = ColorRGBA(r=0.85, g=0.75, b=0.6, a=1.0)


def point(xyz: Iterable[float]) -> Point:
    x, y, z = map(float, xyz)
    return Point(x=x, y=y, z=z)


def marker(
    name: str,
    shape: int,
    size: Sequence[float],
    colour: ColorRGBA,
    at: Iterable[float] = (0, 0, 0),
    points: Sequence[Point] | None = None,
    number: int = 0,
) -> Marker:
    """One marker. A list or strip of `points` that is too short to draw deletes the last one."""
    x, y, z = map(float, size)
    made = Marker(ns=name, id=number, type=shape, scale=Vector3(x=x, y=y, z=z), color=colour)
    made.header.frame_id, made.pose.position = FIXED_FRAME, point(at)
    if points is not None:
        made.points = list(points)
        made.action = Marker.ADD if len(points) > (shape == Marker.LINE_STRIP) else Marker.DELETE
    return made


def label(name: str, text: str, height: float, at: Iterable[float], number: int = 0) -> Marker:
    """RViz takes x as the width of a space, and by default makes that very wide."""
    made = marker(name, Marker.TEXT_VIEW_FACING, (height / 3, 0, height), WHITE, at, number=number)
    made.text = text
    return made


def graph_markers(
    mailboxes: Mailboxes, order: Iterable[int], places: Floats, size: float
) -> list[Marker]:
    """Agents as dots at `places`; an edge is green if its command was accepted, and red if not."""
    present = [agent for agent in order if agent != NOBODY]
    dots = {agent: point(places[agent]) for agent in present}
    accepted: list[Point] = []
    refused: list[Point] = []
    for agent in present:
        for parent in mailboxes.percepts["parents"][agent].astype(int).tolist():
            if parent != NOBODY:
                followed = mailboxes.decisions["followed"][agent] == parent
                (accepted if followed else refused).extend((dots[parent], dots[agent]))
    line = (size / 3, 0, 0)
    return [
        marker("agents", Marker.SPHERE_LIST, (size,) * 3, WHITE, points=list(dots.values())),
        marker("accepted commands", Marker.LINE_LIST, line, GREEN, points=accepted),
        marker("refused commands", Marker.LINE_LIST, line, RED, points=refused),
    ]
