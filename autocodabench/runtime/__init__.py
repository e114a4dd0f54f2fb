"""Containers, images, the worker's two steps and notebooks."""
