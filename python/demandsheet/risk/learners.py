"""One set of trees fitted to one training part, with the backorders balanced against the rest."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.class_weight import compute_sample_weight

from demandsheet.core.arrays import Floats, Mask
from demandsheet.risk.features import Matrix
from demandsheet.risk.options import RiskOptions

FEWEST_KEPT = 3_000  # undersampling keeps at least about this many records that did not go on backorder
EVEN_RATIO = 17  # how many of them for each backorder, where it draws evenly
NEIGHBOURS = 5
PAPER_TREES = range(50, 1001, 25)
PAPER_VALIDATION = 0.35

# The blend's third member. It sees the safe records evenly, and so ranks those that the other two hardly meet.
BROAD = "broad boosting"


class Part(NamedTuple):
    features: Matrix
    outcome: Mask
    weights: Floats | None = None


@dataclass(frozen=True)
class Screen:
    """A quick first model that says how likely a safe record is to be kept when undersampling.

    Most records are plainly safe and teach nothing. Keeping those that look like backorders, and few of the rest,
    spends the trees on the hard cases.
    """

    trees: Any = None
    least: float = 1.0

    @classmethod
    def fit(cls, part: Part, random: np.random.Generator) -> "Screen":
        backorders, others = part.outcome.sum(), (~part.outcome).sum()
        least = max(FEWEST_KEPT, 2 * backorders) / others
        if least >= 1:
            return cls()
        rows = part.outcome | (random.random(len(part.outcome)) < 6 * backorders / others)
        trees = ensemble.HistGradientBoostingClassifier(
            max_iter=30, max_leaf_nodes=12, learning_rate=0.2, max_bins=63, early_stopping=False, random_state=0
        )
        return cls(trees.fit(part.features[rows], part.outcome[rows]), least)

    def kept(self, features: Matrix) -> Floats:
        if self.trees is None:
            return np.ones(len(features))
        return np.clip(2 * self.trees.predict_proba(features)[:, 1], self.least, 1)


@dataclass(frozen=True)
class Committee:
    """The learners fitted to one training part."""

    screen: Screen
    members: dict[str, list[Any]]  # each learner's estimators: one for each draw of the undersampling
    even_share: float  # of the safe records that the broad learner was given

    @classmethod
    def fit(cls, part: Part, options: RiskOptions, seed: int) -> "Committee":
        random = np.random.default_rng(seed)
        validation = part
        if options.preset == "paper":
            rows = train_test_split(
                np.arange(len(part.outcome)), test_size=PAPER_VALIDATION, stratify=part.outcome, random_state=seed
            )
            part, validation = (Part(part.features[each], part.outcome[each]) for each in rows)
        screen = Screen.fit(part, random) if options.balance == "undersample" else Screen()
        kept, even_share = screen.kept(part.features), 1.0
        if options.balance == "undersample":
            even_share = min(max(FEWEST_KEPT, EVEN_RATIO * part.outcome.sum()) / (~part.outcome).sum(), 1.0)

        def fitted(learner: str) -> Any:
            balanced = _balanced(part, options.balance, even_share if learner == BROAD else kept, random)
            own_seed = int(random.integers(2**31))
            if options.preset == "paper":
                return _grown_as_in_paper(learner, balanced, validation, own_seed)
            return _tuned(learner, own_seed).fit(*balanced)

        learners = [options.learner]
        if options.learner == "blend":
            learners = ["extra_trees", "boosting", *([BROAD] if options.preset == "tuned" else [])]
        draws = {learner: 1 if "boosting" in learner or options.preset == "paper" else 3 for learner in learners}
        return cls(screen, {name: [fitted(name) for _ in range(count)] for name, count in draws.items()}, even_share)

    def log_odds(self, features: Matrix) -> Floats:
        """Record × learner, with the undersampling undone. Other balancing is undone by the calibration."""
        kept, columns = self.screen.kept(features), []
        for learner, estimators in self.members.items():
            vote = np.mean([each.predict_proba(features)[:, 1] for each in estimators], axis=0)
            share = 0.001 + 0.998 * vote  # a forest's unanimous vote is no certainty
            columns.append(np.log(share / (1 - share) * (self.even_share if learner == BROAD else kept)))
        return np.column_stack(columns)


def _balanced(part: Part, balance: str, kept: Floats | float, random: np.random.Generator) -> Part:
    if balance == "weights":
        return part._replace(weights=compute_sample_weight("balanced", part.outcome))
    if balance in ("oversample", "smote"):
        return _oversampled(part, balance == "smote", random)
    rows = part.outcome | (random.random(len(part.outcome)) < kept)
    return Part(np.asfortranarray(part.features[rows]), part.outcome[rows])  # trees read column by column


def _oversampled(part: Part, synthetic: bool, random: np.random.Generator) -> Part:
    """With the rarer outcome made up to the other's number, by copies or by SMOTE.

    SMOTE (Chawla and others, 2002) draws each new record on the line from one to one of its nearest neighbours.
    """
    rarer = part.outcome.mean() < 0.5
    rare = part.features[part.outcome == rarer]
    drawn = random.integers(len(rare), size=len(part.outcome) - 2 * len(rare))
    added = rare[drawn]
    if synthetic:
        nearest = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(rare).kneighbors(return_distance=False)
        neighbours = rare[nearest[drawn, random.integers(NEIGHBOURS, size=len(drawn))]]
        added += random.random((len(drawn), 1), np.float32) * (neighbours - added)
    return Part(np.vstack([part.features, added]), np.append(part.outcome, np.full(len(added), rarer)))


def _tuned(learner: str, seed: int) -> Any:
    if "boosting" in learner:
        trees, leaves = (60, 24) if learner == BROAD else (120, 48)
        return ensemble.HistGradientBoostingClassifier(
            max_iter=trees,
            learning_rate=7 / trees,
            max_leaf_nodes=leaves,
            max_features=0.15,
            l2_regularization=5,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
        )
    if learner == "forest":
        return ensemble.RandomForestClassifier(15, criterion="entropy", min_samples_leaf=3, random_state=seed)
    return ensemble.ExtraTreesClassifier(
        20, criterion="entropy", min_samples_leaf=3, max_features=0.3, random_state=seed
    )


def _grown_as_in_paper(learner: str, part: Part, validation: Part, seed: int) -> Any:
    """Depth 10 and 90% of the rows a tree, until more trees no longer raise the validation part's ROC-AUC."""
    shared = {"max_depth": 10, "warm_start": True, "random_state": seed}
    if learner == "boosting":
        trees = ensemble.GradientBoostingClassifier(learning_rate=0.1, subsample=0.9, **shared)
    else:
        forest = ensemble.RandomForestClassifier if learner == "forest" else ensemble.ExtraTreesClassifier
        trees = forest(bootstrap=True, max_samples=0.9, **shared)
    best = 0.0
    for count in PAPER_TREES:
        trees.set_params(n_estimators=count).fit(*part)
        score = roc_auc_score(validation.outcome, trees.predict_proba(validation.features)[:, 1])
        if score < best + 0.001:
            break
        best = score
    return trees
