"""Learn from the public backorder history, and score on the later file.

    python benchmarks/learned_backorders.py --data ../shared [--sets default ranged paper balancing]

Each row is one run of the command, which is given the later file without its outcomes.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from costs import run_command
from sklearn.metrics import average_precision_score, roc_auc_score

PAIRS = [f"--learner {learner} --inputs {inputs}" for learner in ("forest", "boosting") for inputs in ("raw", "ranged")]
BALANCING = ("undersample", "none", "weights", "oversample", "smote")
SETS = {
    "default": [""],
    "ranged": PAIRS,
    "paper": [f"--preset paper {flags}" for flags in PAIRS],
    "balancing": [f"--learner boosting --balance {balance}" for balance in BALANCING],
}


def prepared(path: Path) -> pd.DataFrame:
    """The data marks a supplier without a rating as -99. That becomes a blank."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    ratings = table.filter(regex="^perf")
    return table.assign(**ratings.mask(ratings.apply(pd.to_numeric, errors="coerce") == -99, ""))


def run(flags: str, items: Path, history: Path, outcome: pd.Series) -> str:
    result = items.with_name("result.csv")
    cost = run_command(["backorders", items, "--history", history, "-o", result, *flags.split()])
    table = pd.read_csv(result)
    probability, flagged = table["probability"], table["flag"]
    scores = (roc_auc_score(outcome, probability), average_precision_score(outcome, probability))
    shares = (outcome[flagged].mean(), flagged[outcome].mean(), probability.mean())
    gigabytes = cost.megabytes / 1024
    cells = [f"`{flags}`" if flags else "default", *(f"{x:.3f}" for x in scores), *(f"{x:.2%}" for x in shares)]
    return f"| {' | '.join(cells)} | {cost.wall:.0f} | {cost.cpu:.0f} | {gigabytes:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=["default"])
    arguments = parser.parse_args()
    later = prepared(arguments.data / "data/backorders_later.csv.gz")
    outcome = later.pop("went_on_backorder") == "Yes"
    print(f"{len(later):,} later records, of which {outcome.mean():.2%} went on backorder.\n")
    print("| model | ROC-AUC | PR-AUC | precision | recall | mean probability | seconds | CPU seconds | GB |")
    print("|---|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        later.to_csv(items := Path(folder, "items.csv"), index=False)
        prepared(arguments.data / "data/backorders_history.csv.gz").to_csv(
            history := Path(folder, "history.csv"), index=False
        )
        for flags in (flags for name in arguments.sets for flags in SETS[name]):
            print(run(flags, items, history, outcome), flush=True)


if __name__ == "__main__":
    main()
