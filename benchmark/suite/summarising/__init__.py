"""Summaries that must keep what matters, drop what does not, and add nothing."""

from benchmark.suite.summarising.budgets import budget_commentary
from benchmark.suite.summarising.contracts import contract_changes
from benchmark.suite.summarising.feedback import feedback_themes
from benchmark.suite.summarising.handovers import ticket_handover
from benchmark.suite.summarising.incidents import incident_brief
from benchmark.suite.summarising.meetings import meeting_actions

KINDS = (
    meeting_actions,
    ticket_handover,
    incident_brief,
    budget_commentary,
    contract_changes,
    feedback_themes,
)
OUTPUT_TOKENS = 800
