"""Regenerates the gate that `auto` starts from. Nothing here reads real data."""
