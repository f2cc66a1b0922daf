"""The text of tests, merging into an existing test file, and reports."""
