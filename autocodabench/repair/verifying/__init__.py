"""Proving that an edit is made of typed operations alone. What cannot be proven is unverified."""
