"""Snapshots of a graph: how alike they are, when to raise an alarm, and why."""
