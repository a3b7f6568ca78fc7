"""Errors, threads, progress, atomic output and the one jit decorator."""
