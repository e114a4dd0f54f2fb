"""Thin Prefect tasks over the library, and the local server. Nothing here is public."""
