"""The search index, its query language, and ranking."""
