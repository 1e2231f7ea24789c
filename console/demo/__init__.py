"""`pointsman demo`. The providers are simulated; all that stands between them and the pages is real."""
