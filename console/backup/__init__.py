"""A whole install as one stream, which either database can write and either can read."""
