"""Planted corpora, and scores against gold files."""
