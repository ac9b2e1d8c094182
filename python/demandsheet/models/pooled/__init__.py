"""One tree learner for all items."""

from demandsheet.models.pooled.model import PooledCatboost, PooledTree, PooledXgboost

__all__ = ["PooledCatboost", "PooledTree", "PooledXgboost"]
