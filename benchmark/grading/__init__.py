"""Checks, and the graders that apply them and say why."""
