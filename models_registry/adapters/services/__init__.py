"""How each kind of provider is addressed, and how it lists its models."""
