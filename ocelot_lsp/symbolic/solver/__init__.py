"""The solver, which works in a child process. Only `encoding` and `__main__` load it."""
