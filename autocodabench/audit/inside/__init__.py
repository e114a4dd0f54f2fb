"""Scripts that run inside the bundle's image: standard library only, for Python 3.7."""
