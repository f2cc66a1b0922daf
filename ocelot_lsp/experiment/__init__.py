"""Compares strategies: functions, by strategies, by runs. It only searches, and writes no tests."""
