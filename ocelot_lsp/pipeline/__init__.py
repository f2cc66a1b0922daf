"""The flows: each module takes one kind of request through the packages below."""
