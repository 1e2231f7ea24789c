"""How scores change over time: their history, flags on those that slip, and when to measure again."""
