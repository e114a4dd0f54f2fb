"""Diagnosis, ports and the guard."""
