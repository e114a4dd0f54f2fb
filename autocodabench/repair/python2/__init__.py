"""Recognising Python 2, and porting it so that it computes the same."""
