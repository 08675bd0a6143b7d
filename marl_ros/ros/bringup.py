"""From a request to its nodes. The launch files and `marl-ros run` both start what this plans."""

from typing import TYPE_CHECKING

from marl_ros.ros.network import DISCOVERY, QUICK_DISCOVERY, Lookout, confine_to_localhost
from marl_ros.ros.request import Request

if TYPE_CHECKING:
    from marl_ros.ros.planning import Plan


def plan(request: Request) -> "Plan":
    """Check the request, get its policy ready, and list the nodes."""
    confined = not request.network and not request.on_hardware
    if confined:
        confine_to_localhost()
    with Lookout(QUICK_DISCOVERY if confined else DISCOVERY) as lookout:
        from marl_ros.ros import planning  # discovery goes on during this slow import

        cast = planning.cast(request, lookout)
    return planning.equip(request, cast)
