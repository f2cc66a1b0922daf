"""Compiles and links the project's files, and writes the commands that do so."""
