"""Train the gate that ships in the package, on generated catalogues alone: `python -m training.train_gate`."""

import argparse
from pathlib import Path

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.models.auto.gate import PRIOR, Gate
from demandsheet.models.auto.inputs import ALONE, FARTHEST, ITEM_INPUTS, STEP_INPUTS, gather
from demandsheet.models.auto.time_scales import TIME_SCALES
from demandsheet.models.auto.training import STEPS, TrainingSet, train
from training.catalogues import Maker, history_length

PERIOD_SHARES = {"day": 0.15, "week": 0.27, "month": 0.48, "quarter": 0.1}
KEPT = 20  # cases from one catalogue and origin, whose items have much in common
WIDTHS = (96, 48)
# By period, the items and periods of a catalogue on which the inputs are recorded.
REFERENCE_SIZES = {"month": (50, 60), "week": (35, 130), "quarter": (10, 14), "day": (47, 1100)}


def generated_cases(seed: int) -> TrainingSet:
    """From one catalogue, whose items are forecast together or, a third of the time, each alone."""
    random = np.random.default_rng(seed)
    period = str(random.choice(list(PERIOD_SHARES), p=list(PERIOD_SHARES.values())))
    time = TIME_SCALES[period]
    known = history_length(random, period)
    horizon = time.horizon * int(random.choice([1, 2, FARTHEST], p=[0.75, 0.18, 0.07]))
    alone = random.random() < 0.33
    count = KEPT if alone else int(random.choice([6, 15, 35, 80, 250], p=[0.15, 0.25, 0.37, 0.18, 0.05]))
    histories = Maker(random, period, count, known + horizon).histories()
    parts = []
    for origin in sorted({known, max(round(0.83 * known), 1), max(round(0.68 * known), 1)}):
        inputs = gather(histories, origin, horizon, ALONE if alone else None)
        cases = TrainingSet.of(inputs, histories.values[:, origin:], random.integers(horizon, size=(count, STEPS)))
        parts.append(cases.take(random.permutation(len(cases))[:KEPT]))
    return TrainingSet.join(parts)


def train_prior(catalogues: int, updates: int) -> Gate:
    cases = TrainingSet.join([generated_cases(seed) for seed in range(catalogues)])
    untrained = Gate.untrained(len(ITEM_INPUTS), len(STEP_INPUTS), WIDTHS, seed=0)
    return train(untrained, cases, updates, batch=256, rate=3e-3, decay=0.3)


def reference_values() -> Floats:
    """input × (mean, standard deviation), over fixed catalogues. It is saved with the weights."""
    rows = []
    for seed, (period, (count, known)) in enumerate(REFERENCE_SIZES.items()):
        inputs = gather(Maker(np.random.default_rng(seed), period, count, known).histories(), known, STEPS, None)
        every = np.dstack([inputs.item_inputs[:, None].repeat(STEPS, axis=1), inputs.step_inputs])
        rows.append(every[inputs.scales > 0].reshape(-1, every.shape[2]))
    values = np.vstack(rows).astype(np.float64)
    return np.column_stack([values.mean(axis=0), values.std(axis=0)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalogues", type=int, default=10_000)
    parser.add_argument("--updates", type=int, default=10_000)
    parser.add_argument("--output", type=Path, default=PRIOR)
    arguments = parser.parse_args()
    train_prior(arguments.catalogues, arguments.updates).save(arguments.output, reference_values())


if __name__ == "__main__":
    main()
