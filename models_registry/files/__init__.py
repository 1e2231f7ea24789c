"""What all the files that users bring have in common: text, JSON, names and dates."""
