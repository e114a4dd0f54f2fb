"""Terminal, markdown and HTML views of a result."""
