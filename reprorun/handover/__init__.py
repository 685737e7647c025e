"""Hands a recorded cell over: to a person in a shell, or to another machine as files."""
