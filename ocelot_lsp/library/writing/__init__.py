"""Turns the chosen programs into tests, and the tests into files."""
