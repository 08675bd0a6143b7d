"""Confidence intervals over seeds or episodes."""

import numpy as np
from numpy.typing import ArrayLike

from marl_ros.arrays import Floats


def margin(samples: ArrayLike) -> Floats:
    """Half of Student's 95% interval for the mean along the first axis; 0 for one sample."""
    from scipy.special import stdtrit  # slow to import, and few nodes ever need it

    values = np.asarray(samples, float)
    if len(values) < 2:
        return np.zeros(values.shape[1:])
    standard_error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
    return np.asarray(stdtrit(len(values) - 1, 0.975) * standard_error)


def mean_and_margin(samples: ArrayLike) -> tuple[float, float | None]:
    """The mean, and its `margin` if there are two samples or more."""
    values = np.asarray(samples, float)
    return float(values.mean()), float(margin(values)) if len(values) > 1 else None
