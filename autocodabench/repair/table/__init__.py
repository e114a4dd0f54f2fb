"""The table of ports, and the codemods that apply it."""
