"""The steps of `passages` and `trace`, over shards."""
