"""Items that come and go: Replaces, Similar to, Start and End."""
