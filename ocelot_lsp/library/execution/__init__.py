"""Builds the library with the runtime, and runs programs in it."""
