"""Static checks of a bundle, one module per theme."""
