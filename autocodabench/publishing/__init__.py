"""A competition on a live site: making it from a bundle, comparing, testing, updating and pulling it."""
