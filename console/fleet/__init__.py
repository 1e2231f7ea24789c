"""The console's end of its detached gateways."""

COUNT_SPEND = "pointsman.count_spend"  # in a request's scope: tells this server's own gateway of spend
