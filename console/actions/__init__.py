"""What admins can do, written once for the pages, the REST API and the command line.

An action takes its actor first, and raises Django's `ValidationError` having changed nothing.
"""
