"""The public jobs, each in the file of its name."""
