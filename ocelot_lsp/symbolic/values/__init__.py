"""Value analysis: intervals, known bits and NaN."""
