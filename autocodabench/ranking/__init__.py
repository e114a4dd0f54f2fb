"""Scoring a folder of submissions, ordering them as the site does, and saying how sure that order is."""
