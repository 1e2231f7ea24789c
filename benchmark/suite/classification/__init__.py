"""Giving a document, or each of its parts, one of a fixed set of labels."""

from benchmark.suite.classification.claims import claim_check
from benchmark.suite.classification.expenses import expense_decision
from benchmark.suite.classification.incidents import incident_severity
from benchmark.suite.classification.matching import invoice_match
from benchmark.suite.classification.reviews import review_aspects
from benchmark.suite.classification.tickets import support_queue

KINDS = (support_queue, review_aspects, claim_check, expense_decision, incident_severity, invoice_match)
OUTPUT_TOKENS = 800
