from routing.models.budget import Budget
from routing.models.capture import Capture, CapturedCall, ErasedConversation
from routing.models.release import Release
from routing.models.settings import FENCES, RoutingSettings, flatten

__all__ = [
    "FENCES",
    "Budget",
    "Capture",
    "CapturedCall",
    "ErasedConversation",
    "Release",
    "RoutingSettings",
    "flatten",
]
