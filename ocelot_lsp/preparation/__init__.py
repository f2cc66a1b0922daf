"""Reads the source for one run, and plans the inputs of each function."""
