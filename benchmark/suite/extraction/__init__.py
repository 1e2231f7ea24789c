"""Turning a business document into a JSON record."""

from benchmark.suite.extraction.contracts import contract_terms
from benchmark.suite.extraction.freight import freight_request
from benchmark.suite.extraction.invoices import invoice
from benchmark.suite.extraction.logs import failed_jobs
from benchmark.suite.extraction.meetings import meeting_actions
from benchmark.suite.extraction.orders import order_thread

KINDS = (invoice, order_thread, meeting_actions, contract_terms, freight_request, failed_jobs)
OUTPUT_TOKENS = 800
