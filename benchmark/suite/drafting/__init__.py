"""Business messages that must say the right thing, in the right tone, and give nothing away."""

from benchmark.suite.drafting.complaints import complaint_reply
from benchmark.suite.drafting.enquiries import sales_reply
from benchmark.suite.drafting.negotiation import counter_offer
from benchmark.suite.drafting.notices import rewrite_notice
from benchmark.suite.drafting.releases import release_notes
from benchmark.suite.drafting.reminders import payment_reminder

KINDS = (complaint_reply, payment_reminder, release_notes, counter_offer, sales_reply, rewrite_notice)
OUTPUT_TOKENS = 800
