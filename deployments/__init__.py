"""The flows as a service: served from one process, or deployed to a work pool."""
