"""The explorer, the report, and the way a study shows in a notebook."""
