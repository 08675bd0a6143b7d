"""How agents decide together."""

from typing import TYPE_CHECKING

from marl_ros.coordination.solvers.graph import CoordinationGraph, JointAction
from marl_ros.lazy import on_demand

if TYPE_CHECKING:
    from marl_ros.coordination.solvers.elimination import variable_elimination
    from marl_ros.coordination.solvers.max_plus import max_plus, max_plus_message

__all__ = [
    "CoordinationGraph",
    "JointAction",
    "max_plus",
    "max_plus_message",
    "variable_elimination",
]

# These need Numba, which is slow to import and of no use to a contract net.
__getattr__ = on_demand(
    __name__,
    max_plus="solvers.max_plus",
    max_plus_message="solvers.max_plus",
    variable_elimination="solvers.elimination",
)
