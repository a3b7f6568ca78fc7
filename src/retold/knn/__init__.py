"""Nearest neighbours and near-duplicate clusters."""
