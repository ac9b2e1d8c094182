"""From the cells of an input to its typed table. This package alone decides what a heading or a blank means."""
