"""Graded experiments: the workspace, the hidden grader, the ledger, the clock and the ranking."""
