"""A test as statements and assertions, which belong to no framework."""
