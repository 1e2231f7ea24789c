"""The shared scoring module: a snapshot, a request and the time go in, an explained decision comes out."""

from routing.scoring.pipeline import decide

__all__ = ["decide"]
