"""Decides recorded calls again, under the saved state and under a draft. No Django, and no provider."""
