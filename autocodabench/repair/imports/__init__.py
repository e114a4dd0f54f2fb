"""The libraries that a submission imports and an image lacks."""
