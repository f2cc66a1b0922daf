"""Reasoning about the code: inputs for the goals that search misses, and proofs that the rest are dead."""
