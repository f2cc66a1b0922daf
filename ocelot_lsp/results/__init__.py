"""Turns a run's searches and tests into its report and its file of findings."""
