"""Whether two convex hulls stay apart, where the capsules around them are too coarse to tell."""

import numpy as np

from marl_ros.arrays import Floats

ITERATIONS = 200


def stay_apart(fixed: Floats, moving: Floats, turns: Floats, shifts: Floats, gap: float) -> bool:
    """Whether a plane proves the hulls of two sets of points `gap` apart, in every placement.

    A placement puts a moving point p at turn · p + shift. This is Gilbert's algorithm, which walks
    towards the point of the hulls' difference that is nearest to zero.
    """
    nearest = turns @ moving.mean(axis=0) + shifts - fixed.mean(axis=0)
    for _ in range(ITERATIONS):
        lengths = np.linalg.norm(nearest, axis=1)
        if (lengths < gap).any():
            return False
        lowest = moving[(np.einsum("ki,kij->kj", nearest, turns) @ moving.T).argmin(axis=1)]
        highest = fixed[(nearest @ fixed.T).argmax(axis=1)]
        support = np.einsum("kij,kj->ki", turns, lowest) + shifts - highest
        unproved = (support * nearest).sum(axis=1) < gap * lengths
        if not unproved.any():
            return True
        nearest, support, turns, shifts = (a[unproved] for a in (nearest, support, turns, shifts))
        along = support - nearest
        share = -(nearest * along).sum(axis=1) / (along * along).sum(axis=1)
        nearest = nearest + share.clip(0, 1)[:, None] * along
    return False
