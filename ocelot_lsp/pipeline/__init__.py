"""The steps behind `api.generate`: prepare a file, search each function, deliver the tests."""
