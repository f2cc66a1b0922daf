"""Searches each function for inputs, and chooses those that become tests."""
