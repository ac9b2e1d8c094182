"""The models by name. A line here gives a model its flag value, its drop-down entry and the contract tests."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from demandsheet.core.errors import NOWHERE, InputError, Place

if TYPE_CHECKING:
    from demandsheet.models.contract import Model


class ModelEntry(NamedTuple):
    module: str  # imported on first use
    model: str
    needs: str = ""  # a package outside the plain install
    extra: str = ""


MODELS = {
    "auto": ModelEntry("auto", "Auto"),
    "naive": ModelEntry("simple", "Naive"),
    "seasonal_naive": ModelEntry("simple", "SeasonalNaive"),
    "moving_average": ModelEntry("simple", "MovingAverage"),
    "ses": ModelEntry("smoothing", "Ses"),
    "ets": ModelEntry("smoothing", "Ets"),
    "holt_winters": ModelEntry("smoothing", "HoltWinters"),
    "decomposition": ModelEntry("decomposition", "Decomposition"),
    "theta": ModelEntry("theta", "Theta"),
    "arima": ModelEntry("arima", "Arima"),
    "pls": ModelEntry("pls", "Pls"),
    "croston": ModelEntry("intermittent", "Croston"),
    "sba": ModelEntry("intermittent", "Sba"),
    "tsb": ModelEntry("intermittent", "Tsb"),
    "adida": ModelEntry("intermittent", "Adida"),
    "lstm": ModelEntry("lstm", "Lstm", "tensorflow", "lstm"),
    "pooled_tree": ModelEntry("pooled", "PooledTree"),
    "pooled_xgboost": ModelEntry("pooled", "PooledXgboost", "xgboost", "trees"),
    "pooled_catboost": ModelEntry("pooled", "PooledCatboost", "catboost", "trees"),
}

# These name no model of their own: planning picks one of the above for each item.
PICKERS = ("rules", "guide")
# Each origin of the backtest fits them anew, so they are tried from only a few.
COSTLY = ("arima", "pls", "lstm", "pooled_tree", "pooled_xgboost", "pooled_catboost", *PICKERS)
MODEL_NAMES = (*MODELS, *PICKERS)


def install_command(extra: str) -> str:
    return f'python -m pip install ".[{extra}]"'


def is_installed(name: str) -> bool:
    return not MODELS[name].needs or find_spec(MODELS[name].needs) is not None


def check_model(name: str, place: Place = NOWHERE) -> None:
    """Refuse a name that is unknown, or whose extra is not installed."""
    if name not in MODEL_NAMES:
        raise InputError(f"There is no model {name!r}. Choose one of {', '.join(MODEL_NAMES)}.", place)
    if name in MODELS and not is_installed(name):
        command = install_command(MODELS[name].extra)
        raise InputError(f"The model {name} needs {MODELS[name].needs}. In demandsheet's folder, run: {command}", place)


def load_model(name: str) -> "Model":
    check_model(name)
    entry = MODELS[name]
    return getattr(import_module(f"demandsheet.models.{entry.module}"), entry.model)()
