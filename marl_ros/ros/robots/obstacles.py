"""An arm's obstacles as markers."""

from collections.abc import Sequence

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion
from std_msgs.msg import ColorRGBA
from transforms3d.euler import euler2quat
from visualization_msgs.msg import Marker, MarkerArray

from marl_ros.robots.arm.obstacles import Obstacle
from marl_ros.ros.viz.markers import marker

SHAPES = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "cylinder": Marker.CYLINDER}
GREY = ColorRGBA(r=0.55, g=0.6, b=0.68, a=0.9)


def obstacle_markers(obstacles: Sequence[Obstacle], stamp: Time) -> MarkerArray:
    """These in place of any before. The first marker, which deletes those, has the stamp."""
    markers = [Marker(action=Marker.DELETEALL)]
    markers[0].header.stamp = stamp
    for number, each in enumerate(obstacles):
        markers.append(
            marker("obstacles", SHAPES[each.shape], each.size, GREY, each.at, number=number)
        )
        w, x, y, z = map(float, euler2quat(*each.rpy))
        markers[-1].pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
    return MarkerArray(markers=markers)
