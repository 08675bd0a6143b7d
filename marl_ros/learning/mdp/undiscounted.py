"""Where a process without discounting comes to rest, which is what makes its values finite.

A state is *at rest* if some policy earns exactly 0 from it at every later step. Policy iteration
starts from a policy that always comes to rest. A strict improvement can then stop doing so only by
finding a cycle that gains reward, which proves that the values are unbounded.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from marl_ros.arrays import Flags, Floats, Ints
from marl_ros.errors import InputError
from marl_ros.learning.mdp.process import Mdp


def coming_to_rest(mdp: Mdp, policy: Ints) -> Ints:
    """`policy`, changed where need be so that it comes to rest with probability 1."""
    resting = _resting_actions(mdp)
    at_rest = resting.max(axis=0)
    policy = np.where(at_rest, resting.argmax(axis=0), policy)
    strays = np.isinf(_steps_to(at_rest, _graph(mdp.following(policy)[0])))
    if not strays.any():
        return policy

    states = len(policy)
    moves = _graph(mdp.transitions)
    any_move = sum(moves[first : first + states] for first in range(0, moves.shape[0], states))
    steps = _steps_to(at_rest, any_move)
    if np.isinf(steps).any():
        raise _diverges(f"from state {steps.argmax()} no policy reaches a terminal state")
    nearest = np.minimum.reduceat(steps[moves.indices], moves.indptr[:-1])
    return np.where(strays, nearest.reshape(-1, states).argmin(axis=0), policy)


def transient_states(chain: Any, rewards: Floats) -> Flags:
    """The states that an improved policy's chain leaves for good. The others are worth 0."""
    graph = _graph(chain)
    _, component = csgraph.connected_components(graph, connection="strong")
    sources, targets = (component[ends] for ends in graph.nonzero())
    transient = np.isin(component, sources[sources != targets])
    if (earning := ~transient & (rewards > 0)).any():
        raise _diverges(f"a policy collects reward for ever in state {earning.argmax()}")
    return transient


def _resting_actions(mdp: Mdp) -> Flags:
    """[a, s]: the actions that earn 0 and lead only to states with such an action."""
    resting = mdp.rewards == 0
    arrivals = _graph(mdp.transitions).tocsc()
    restless = np.flatnonzero(~resting.any(axis=0))
    while len(restless):
        rows = arrivals[:, restless].indices
        rows = rows[resting.flat[rows]]
        resting.flat[rows] = False
        touched = np.unique(rows % resting.shape[1])
        restless = touched[~resting[:, touched].any(axis=0)]
    return resting


def _graph(probabilities: Any) -> Any:
    """The moves that can happen, with the 32-bit indices that SciPy's graph routines take."""
    return sparse.csr_matrix(probabilities > 0)


def _steps_to(goals: Flags, graph: Any) -> Floats:
    return csgraph.dijkstra(graph.T, indices=np.flatnonzero(goals), unweighted=True, min_only=True)


def _diverges(cause: str) -> InputError:
    return InputError(
        f"discount: at 1 the values cannot converge, because {cause}; use a discount below 1, "
        "or end in a state that leads to itself with reward 0"
    )
