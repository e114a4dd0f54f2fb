"""Finding the submitted model and its author's own use of it, by reading code that is never run here."""
