"""From the typed tree to a `Program`. All that the analyses know about C is said here, once."""
