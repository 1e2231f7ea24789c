"""Asks a Pointsman router which model to call, and never stands in the agent's way."""

from pointsman_client.clients import AsyncClient, Client
from pointsman_client.shapes import Answer, Decision, Question, Target, Usage

__all__ = ["Answer", "AsyncClient", "Client", "Decision", "Question", "Target", "Usage"]
