"""Invariants from the user's examples, after Daikon and Eclat. The main path knows only the module `model`."""
