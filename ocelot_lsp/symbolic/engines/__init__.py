"""The analyses as engines, and how they take turns with the search."""
