"""Train the gate that ships in the package, on generated catalogues alone: `python -m training.train_gate`."""

import argparse
from pathlib import Path

import numpy as np

from demandsheet.models import auto
from demandsheet.models.auto.cycles import PACES
from demandsheet.models.auto.evidence import ALONE, FARTHEST, ITEM_INPUTS, STEP_INPUTS, gather
from demandsheet.models.auto.gate import PRIOR_FILE, Gate
from demandsheet.models.auto.lessons import STEPS, Lessons, train
from training.catalogues import Maker, history_length

PERIOD_SHARES = {"day": 0.15, "week": 0.27, "month": 0.48, "quarter": 0.1}
KEPT = 20  # lessons from one catalogue and origin, whose items have much in common
WIDTHS = (96, 48)


def generated_lessons(seed: int) -> Lessons:
    """From one catalogue, whose items are forecast together or, a third of the time, each alone."""
    random = np.random.default_rng(seed)
    period = str(random.choice(list(PERIOD_SHARES), p=list(PERIOD_SHARES.values())))
    pace = PACES[period]
    known = history_length(random, period)
    horizon = pace.horizon * int(random.choice([1, 2, FARTHEST], p=[0.75, 0.18, 0.07]))
    alone = random.random() < 0.33
    count = KEPT if alone else int(random.choice([6, 15, 35, 80, 250], p=[0.15, 0.25, 0.37, 0.18, 0.05]))
    histories = Maker(random, period, count, known + horizon).histories()
    parts = []
    for origin in sorted({known, max(round(0.83 * known), 1), max(round(0.68 * known), 1)}):
        evidence = gather(histories, origin, horizon, ALONE if alone else None)
        lessons = Lessons.of(evidence, histories.values[:, origin:], random.integers(horizon, size=(count, STEPS)))
        parts.append(lessons.take(random.permutation(len(lessons))[:KEPT]))
    return Lessons.join(parts)


def train_prior(catalogues: int, updates: int) -> Gate:
    lessons = Lessons.join([generated_lessons(seed) for seed in range(catalogues)])
    untrained = Gate.untrained(ITEM_INPUTS, STEP_INPUTS, WIDTHS, seed=0)
    return train(untrained, lessons, updates, batch=256, rate=3e-3, decay=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogues", type=int, default=10_000)
    parser.add_argument("--updates", type=int, default=10_000)
    parser.add_argument("--output", type=Path, default=Path(auto.__file__).with_name(PRIOR_FILE))
    arguments = parser.parse_args()
    np.savez(arguments.output, *train_prior(arguments.catalogues, arguments.updates).weights)


if __name__ == "__main__":
    main()
