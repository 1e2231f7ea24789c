"""Answering a question from retrieved passages, or saying that they do not answer it."""

from benchmark.suite.retrieval_qa.accounts import annual_report
from benchmark.suite.retrieval_qa.deadlines import service_deadline
from benchmark.suite.retrieval_qa.handbook import staff_handbook
from benchmark.suite.retrieval_qa.help_centre import help_article
from benchmark.suite.retrieval_qa.rates import rate_card
from benchmark.suite.retrieval_qa.rota import on_call

KINDS = (staff_handbook, on_call, rate_card, help_article, annual_report, service_deadline)
OUTPUT_TOKENS = 800
