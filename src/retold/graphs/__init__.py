"""Graphs as arrays: components, PageRank and grouping."""
