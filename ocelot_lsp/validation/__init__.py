"""Runs the existing tests, adds the new ones, and keeps only what builds and passes."""
