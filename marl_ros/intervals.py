"""Confidence intervals over seeds or episodes."""

import numpy as np
from numpy.typing import ArrayLike


def mean_and_margin(samples: ArrayLike) -> tuple[float, float | None]:
    """The mean, and the half-width of Student's 95% interval if there are two samples or more."""
    values = np.asarray(samples, float)
    if len(values) < 2:
        return float(values.mean()), None
    from scipy.special import stdtrit  # slow to import, and few nodes ever need it

    standard_error = values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * standard_error)
