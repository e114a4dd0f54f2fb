"""Whether a model's edit is verified, unverified or refused."""
