"""Student's intervals and tests, and effect sizes. Knows nothing of what was measured."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

ALPHA = 0.05  # of every test; intervals cover 1 - ALPHA

Samples = tuple[ArrayLike, ArrayLike]  # a sample, and its reference


class Interval(NamedTuple):
    """An estimate and its bounds, each shaped like the sample less its last axis."""

    estimate: Any
    low: Any
    high: Any


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def mean_interval(sample: ArrayLike) -> Interval:
    """The mean along the last axis, with Student's interval. A single value has no bounds."""
    values = np.asarray(sample, dtype=float)
    size, mean = values.shape[-1], values.mean(axis=-1)
    margin = _quantile(size - 1) * values.std(axis=-1, ddof=1) / np.sqrt(size) if size > 1 else np.nan
    return Interval(mean, mean - margin, mean + margin)


def ratio_interval(sample: np.ndarray, reference: np.ndarray, paired: bool, df: float) -> Interval:
    """One plus the gain over the reference's size, which for a positive reference is the ratio of means.

    The interval is Fieller's. Given the `df` of the difference's test, it excludes 1 just when the
    difference's interval excludes 0. It has no bounds where the reference may be 0.
    """
    ours, theirs = sample.mean(), reference.mean()
    if not theirs:
        return UNKNOWN
    ratios = np.array([ours / theirs, np.nan, np.nan])
    if min(len(sample), len(reference)) > 1:
        scale = _quantile(df) ** 2
        shared = np.cov(sample, reference)[0, 1] / len(sample) if paired else 0
        a = theirs**2 - scale * reference.var(ddof=1) / len(reference)
        b = ours * theirs - scale * shared
        c = ours**2 - scale * sample.var(ddof=1) / len(sample)
        if a > 0:
            ratios[1:] = (b + np.array([-1, 1]) * np.sqrt(max(b * b - a * c, 0))) / a
    return Interval(*(ratios if theirs > 0 else 2 - ratios[[0, 2, 1]]))


def welch_tests(pairs: Sequence[Samples]) -> pd.DataFrame:
    """Welch's two-sided test of each pair, as one family for Holm's correction.

    The columns are n, reference_n, mean, reference_mean, difference, low, high (Welch's interval of the
    difference), t, df, p, p_holm and hedges_g. A pair is untestable, and its p empty, when a side has
    fewer than two values or when all its values are equal. There is no effect size against a constant.
    """
    moments = np.array([[_moments(side) for side in pair] for pair in pairs]).reshape(-1, 2, 3)
    (n, mean, sd), (reference_n, reference_mean, reference_sd) = moments.transpose(1, 2, 0)
    difference = mean - reference_mean
    with np.errstate(divide="ignore", invalid="ignore"):
        ours, theirs = sd**2 / n, reference_sd**2 / reference_n
        df = (ours + theirs) ** 2 / (ours**2 / (n - 1) + theirs**2 / (reference_n - 1))
        pooled_df = n + reference_n - 2
        pooled_sd = np.sqrt(((n - 1) * sd**2 + (reference_n - 1) * reference_sd**2) / pooled_df)
        hedges_g = difference / pooled_sd * (1 - 3 / (4 * pooled_df - 1))
    sizes = {"n": n.astype(int), "reference_n": reference_n.astype(int)}
    tests = _t_tests(difference, np.sqrt(ours + theirs), df)
    effect = np.where((sd > 0) & (reference_sd > 0), hedges_g, np.nan)
    return pd.DataFrame(
        {**sizes, "mean": mean, "reference_mean": reference_mean, **tests, "hedges_g": effect}
    )


def paired_tests(pairs: Sequence[Samples]) -> pd.DataFrame:
    """Student's test of each pair's differences, unit by unit: difference, low, high, t, df, p and p_holm."""
    n, mean, sd = np.array([_moments(np.subtract(*pair)) for pair in pairs]).reshape(-1, 3).T
    return pd.DataFrame(_t_tests(mean, sd / np.sqrt(n), n - 1))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's (1979) step-down adjustment. Missing p-values stay missing and do not count."""
    raw = np.asarray(p_values, dtype=float)
    ascending = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    remaining = np.arange(len(ascending), 0, -1)
    adjusted = np.full_like(raw, np.nan)
    adjusted[ascending] = np.minimum(np.maximum.accumulate(remaining * raw[ascending]), 1)
    return adjusted


def _t_tests(difference: np.ndarray, error: np.ndarray, df: np.ndarray) -> dict[str, np.ndarray]:
    """What `scipy.stats.ttest_ind` and `ttest_rel` give, for many samples of any sizes at once."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = difference / error
    p = 2 * special.stdtr(np.where(error == 0, 1, df), -np.abs(t))
    margin = np.where(error == 0, 0, _quantile(df) * error)
    bounds = {"low": difference - margin, "high": difference + margin}
    return {"difference": difference, **bounds, "t": t, "df": df, "p": p, "p_holm": holm(p)}


def _quantile(df: Any) -> Any:
    return special.stdtrit(df, 1 - ALPHA / 2)


def _moments(sample: ArrayLike) -> tuple[float, float, float]:
    values = np.asarray(sample, dtype=float)
    if len(values) < 2:
        return len(values), values[0] if len(values) else np.nan, np.nan
    # Centring keeps rounding from giving equal values a spread, and so a p-value.
    centred = values - values[0]
    mean = centred.sum() / len(values)
    return len(values), values[0] + mean, np.sqrt(np.square(centred - mean).sum() / (len(values) - 1))
