"""Check source, merging into an existing test file, and reports."""
