"""Neighbours and near duplicates, among texts that are spread over shards."""
