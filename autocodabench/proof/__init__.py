"""Proving that a bundle runs, and zipping only what was proven."""
