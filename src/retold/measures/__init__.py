"""Similarity measures: one file for each, with its score and its cheap upper bound."""
