"""One file for each job. It lists its contenders, retold first, in `contenders(path)`."""
