"""From C types to slots and ranges, and from slots back to C values."""
