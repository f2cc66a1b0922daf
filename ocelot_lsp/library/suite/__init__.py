"""Chooses the programs that become tests, and what each of them checks."""
