"""Tests for a whole library, through its public headers. docs/architecture.md has a map of this package."""
