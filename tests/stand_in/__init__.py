"""A stand-in for a Codabench 1.25 site on loopback, traps included. It shares no code with the client that it tests."""

from stand_in.controls import StandIn

__all__ = ["StandIn"]
