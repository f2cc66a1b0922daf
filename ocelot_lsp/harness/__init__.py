"""The instrumenter, the driver, the builds, and the native workers that run the code under test."""
