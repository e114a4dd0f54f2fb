"""Leaks, found by what they reveal of the test labels."""
