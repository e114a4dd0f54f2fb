"""A typed plan to a bundle."""
