"""Many experiments from one manifest, and what has changed since the last batch."""
