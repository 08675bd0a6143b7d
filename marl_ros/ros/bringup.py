"""From a request to its nodes. The launch files and `marl-ros run` both start what this plans."""

from typing import TYPE_CHECKING

from marl_ros.ros.network import Lookout, confine_to_localhost
from marl_ros.ros.request import Request

if TYPE_CHECKING:
    from marl_ros.ros.planning import Plan


def plan(request: Request) -> "Plan":
    """Check the request, get its policy ready, and list the nodes."""
    if not request.network and not request.on_hardware:
        confine_to_localhost()
    with Lookout() as lookout:
        from marl_ros.ros import planning  # takes most of the time that discovery needs anyway

        cast = planning.cast(request, lookout)
    return planning.equip(request, cast)
