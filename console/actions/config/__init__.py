"""The configuration file."""

from console.actions.config.applying import apply
from console.actions.config.exporting import export

__all__ = ["apply", "export"]
