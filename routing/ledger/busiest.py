"""A breakdown of bounded length, since callers can make up any number of agents and classes."""

from django.db.models import Q

from routing.ledger import queries
from routing.ledger.queries import Period, Sums

MOST_VALUES = 100
OTHERS = "(other)"


def breakdown(period: Period, dimension: str) -> dict[str, Sums]:
    """The busiest values, then all the others as one, so that it still adds up to the totals."""
    values = queries.breakdown(period, dimension, queries.CALLS)
    if len(values) <= MOST_VALUES:
        return queries.breakdown(period, dimension)
    busiest = [value for value in values if value != OTHERS][:MOST_VALUES]
    groups = queries.grouped(period, dimension, only=Q(**{f"{dimension}__in": busiest}))
    rest = queries.totals(period)
    for sums in groups.values():
        rest.subtract(sums)
    return {value: groups[value,] for value in busiest} | {OTHERS: rest}
