"""Samples of an agent's calls, with their text. They are encrypted, and kept apart from the ledger."""
