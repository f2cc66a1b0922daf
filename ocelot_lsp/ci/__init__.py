"""Ocelot in the user's own build and CI: setting a project up, running suites, build fragments, and reports."""
