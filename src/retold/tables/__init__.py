"""Files and frames in, one table out; results back to files."""
