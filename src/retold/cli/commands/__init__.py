"""One module for each command, holding a function or a group of the same name."""
