"""Small business functions to write, change or repair, graded by hidden tests."""

from benchmark.suite.coding.allocation import split_cost
from benchmark.suite.coding.bugs import fix_bugs
from benchmark.suite.coding.changes import change_code
from benchmark.suite.coding.dates import business_days
from benchmark.suite.coding.grouping import group_records
from benchmark.suite.coding.intervals import find_gaps
from benchmark.suite.coding.parsing import parse_format
from benchmark.suite.coding.pricing import price_order
from benchmark.suite.coding.validation import validate_form

KINDS = (
    price_order,
    fix_bugs,
    parse_format,
    business_days,
    group_records,
    validate_form,
    split_cost,
    find_gaps,
    change_code,
)
OUTPUT_TOKENS = 1500
