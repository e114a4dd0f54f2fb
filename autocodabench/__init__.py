"""The library behind the flows. It offers no names of its own: see docs/settings.md for the public interface."""

__version__ = "0.1.0"
__all__ = ["__version__"]
