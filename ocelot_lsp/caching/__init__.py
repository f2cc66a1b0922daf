"""Saves searches and reports under all that they depend on."""
