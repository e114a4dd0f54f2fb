"""Reading and zipping bundles."""
