"""The test frameworks. Nothing outside this package knows what Check, Unity or cmocka look like."""
