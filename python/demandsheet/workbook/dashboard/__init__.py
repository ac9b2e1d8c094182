"""The Dashboard's data.

The Dashboard's own cells and charts only point at the hidden View sheet, whose shape never changes. So a refresh
never writes on the Dashboard, and a planner may rearrange it. View's formulas look the picked item up on Series.
"""
