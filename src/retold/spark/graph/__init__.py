"""Graphs whose vertices are spread over shards."""
