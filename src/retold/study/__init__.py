"""The study folder, and the pipelines that write it."""
