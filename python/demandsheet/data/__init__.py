"""From raw cells to the Demand panel. This package alone decides what a cell means."""
