"""Reads the headers and the sources: what is public, where the goals are, and how values are used."""
