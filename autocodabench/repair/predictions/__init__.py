"""Porting a file of predictions."""
