"""Compares two versions of a source, function by function: by proof, and else by a search for a difference."""
