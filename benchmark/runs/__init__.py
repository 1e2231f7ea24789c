"""Capped runs: from an order and its estimate, through the calls, to the report."""
