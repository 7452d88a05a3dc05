"""How well our sizes agree with manual ones."""

from dataclasses import dataclass

import numpy as np

from fetalus.arrays import Array
from fetalus.growth.charts import Z_95


@dataclass(frozen=True)
class Agreement:
    """Bland and Altman's (1986), of ours minus theirs. One pair has no limits."""

    n: int
    bias_mm: float
    lower_mm: float | None
    upper_mm: float | None
    icc: float | None

    @classmethod
    def of(cls, pairs_mm: Array) -> "Agreement":
        """Each row is (ours, theirs)."""
        differences = pairs_mm[:, 0] - pairs_mm[:, 1]
        bias_mm = float(differences.mean())
        if len(differences) < 2:
            return cls(len(differences), bias_mm, None, None, None)
        reach_mm = Z_95 * float(differences.std(ddof=1))
        return cls(len(differences), bias_mm, bias_mm - reach_mm, bias_mm + reach_mm, icc(pairs_mm))


def icc(ratings: Array) -> float | None:
    """Shrout and Fleiss's ICC(2,1), for absolute agreement. Rows are cases and columns raters."""
    (cases, raters), centered = ratings.shape, ratings - ratings.mean()
    by_case, by_rater = centered.mean(axis=1, keepdims=True), centered.mean(axis=0, keepdims=True)
    of_cases, of_raters = raters * np.sum(by_case**2) / (cases - 1), cases * np.sum(by_rater**2) / (raters - 1)
    residual = np.sum((centered - by_case - by_rater) ** 2) / ((cases - 1) * (raters - 1))
    total = of_cases + (raters - 1) * residual + raters * (of_raters - residual) / cases
    return float((of_cases - residual) / total) if total > 0 else None
