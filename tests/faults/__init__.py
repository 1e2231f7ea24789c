"""Faults, under load. `make faults` runs them at the sizes in docs/faults.md."""
