"""How well probabilities foretold outcomes."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn import metrics

from demandsheet.core.arrays import Floats, Mask

CURVE_POINTS = 200
BANDS = (0, 0.01, 0.03, 0.1, 0.2, 0.4, 1)


class Confusion(NamedTuple):
    caught: int  # true positives
    quiet: int  # true negatives
    false_alarms: int
    missed: int

    @classmethod
    def of(cls, outcome: Mask, flags: Mask) -> Self:
        quiet, false_alarms, missed, caught = np.bincount(2 * outcome + flags, minlength=4).tolist()
        return cls(caught, quiet, false_alarms, missed)

    @property
    def rates(self) -> dict[str, float]:
        shares = {
            "Precision": (self.caught, self.false_alarms),
            "Recall": (self.caught, self.missed),
            "Specificity": (self.quiet, self.false_alarms),
            "Accuracy": (self.caught + self.quiet, self.false_alarms + self.missed),
        }
        return {name: right / (right + wrong) if right + wrong else np.nan for name, (right, wrong) in shares.items()}


class Scored(NamedTuple):
    """Records that were neither learned from nor resampled."""

    outcome: Mask
    probability: Floats

    def measures(self, threshold: float) -> dict[str, float]:
        """PR-AUC leads, since with rare backorders "never" is nearly always accurate. Guessing scores the base rate."""
        return {
            "PR-AUC": metrics.average_precision_score(*self),
            "ROC-AUC": metrics.roc_auc_score(*self),
            **self.confusion(threshold).rates,
            "Base rate": float(self.outcome.mean()),
            "Mean probability": float(self.probability.mean()),
        }

    def confusion(self, threshold: float) -> Confusion:
        return Confusion.of(self.outcome, self.probability >= threshold)

    @property
    def curves(self) -> pd.DataFrame:
        """The ROC and precision-recall curves, at thresholds spread evenly along the former."""
        false_alarms, recall, thresholds = metrics.roc_curve(*self, drop_intermediate=False)
        caught = recall * self.outcome.sum()
        precision = caught[1:] / (caught + false_alarms * (~self.outcome).sum())[1:]
        columns = {"Threshold": thresholds.clip(max=1), "False alarm rate": false_alarms, "Recall": recall}
        points = np.unique(np.searchsorted(false_alarms + recall, np.linspace(0, 2, CURVE_POINTS)))
        return pd.DataFrame(columns | {"Precision": np.append(precision[0], precision)}).iloc[points]

    @property
    def reliability(self) -> pd.DataFrame:
        """The stated probability beside the observed rate, by band."""
        labels = [f"{low:.0%} to {high:.0%}" for low, high in pairwise(BANDS)]
        frame = pd.DataFrame({"Stated": self.probability, "Observed": self.outcome})
        bands = frame.groupby(pd.cut(self.probability, BANDS, labels=labels, include_lowest=True), observed=True)
        return bands.mean().assign(Records=bands.size()).rename(index=str).reset_index(names="Band")
