"""Settings, compiler flags and the other files of the user's project."""
