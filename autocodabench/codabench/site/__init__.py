"""A Codabench site, through its HTTP API."""
