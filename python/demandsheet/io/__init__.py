"""Files and cells: reading them into a Grid, numbers and dates in them, and writing results whole."""
