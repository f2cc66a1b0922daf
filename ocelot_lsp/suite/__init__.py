"""From archived inputs to test cases: choose, simplify, observe, assert."""
