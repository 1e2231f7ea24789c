"""The protocols that providers speak."""
