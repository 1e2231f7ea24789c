"""Questions about long documents, all of whose entries look as if they might matter."""

from benchmark.suite.long_context.assets import asset_location
from benchmark.suite.long_context.calls import call_count
from benchmark.suite.long_context.clauses import clause_chain
from benchmark.suite.long_context.dispatches import dispatch_mismatch
from benchmark.suite.long_context.minutes import approved_spend
from benchmark.suite.long_context.suppliers import supplier_search

KINDS = (asset_location, call_count, clause_chain, dispatch_mismatch, supplier_search, approved_spend)
OUTPUT_TOKENS = 800
