"""The `prove` plan: which tasks to buy next. Pure, with no Django and no I/O."""
