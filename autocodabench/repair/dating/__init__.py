"""How old a submission is, and the defaults that it had."""
