"""Single-agent reinforcement learning: the pieces that every agent is made of."""

from typing import TYPE_CHECKING

from marl_ros.lazy import on_demand

if TYPE_CHECKING:
    from marl_ros.learning.mdp.policies import policy_iteration
    from marl_ros.learning.mdp.values import value_iteration

__all__ = ["policy_iteration", "value_iteration"]


# These need SciPy, which is slow to import and of no use to a node.
__getattr__ = on_demand(__name__, policy_iteration="mdp.policies", value_iteration="mdp.values")
