"""Written suites in the user's own build and CI: running them, build fragments, and reports in others' formats."""
