"""The part of the front end that loads libclang. It runs in a child process, since libclang can crash."""
