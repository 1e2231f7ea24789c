"""Correct functions for `bugs` to break. Their source is shown in tasks, so any edit here changes those."""

from datetime import date


def usage_charge(units: int, included: int, tiers: list[tuple[int, int]], minimum: int) -> int:
    """The month's charge in cents.

    The first `included` units are free, and the rest are billable. Tiers are (upper limit, price), in any
    order: each prices the billable units above the next lower limit, up to and including its own. Units
    beyond the highest limit cost what the highest tier does. Prices are in tenths of a cent, and the sum
    is rounded up to a cent once. `minimum` is the least charge, unless no unit is billable.
    """
    billable = max(units - included, 0)
    tenths = lower = price = 0
    for limit, price in sorted(tiers):
        tenths += max(min(billable, limit) - lower, 0) * price
        lower = limit
    tenths += max(billable - lower, 0) * price
    cents = (tenths + 9) // 10
    return max(cents, minimum) if billable else 0


def aged_debt(invoices: list[tuple[str, int]], paid: int, today: str) -> list[int]:
    """What a customer owes, in cents: [not overdue, 1 to 30 days overdue, 31 to 60, over 60].

    Invoices are (due date, cents), in any order; one that is due today is not overdue. A negative amount
    is a credit note, and counts as more money paid, whatever its date. Money paid settles the invoices
    with the earliest due dates first, and any surplus is ignored.
    """
    paid -= sum(cents for _, cents in invoices if cents < 0)
    buckets = [0, 0, 0, 0]
    for due, cents in sorted(invoices):
        if cents < 0:
            continue
        settled = min(paid, cents)
        paid -= settled
        late = (date.fromisoformat(today) - date.fromisoformat(due)).days
        bucket = 0 if late <= 0 else min((late + 29) // 30, 3)
        buckets[bucket] += cents - settled
    return buckets


def renewal_dates(start: str, months: int, until: str) -> list[str]:
    """The renewals of a subscription after `start`, up to and including `until`.

    It renews every `months` months, on the same day of the month as it started. In a month too short for
    that day it renews on the last day, and later renewals return to the original day.
    """
    year, month, day = [int(part) for part in start.split("-")]
    renewals: list[str] = []
    while True:
        year += (month + months - 1) // 12
        month = (month + months - 1) % 12 + 1
        leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        lengths = [31, 29 if leap else 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
        billed = min(day, lengths[month - 1])
        renewal = f"{year}-{month:02}-{billed:02}"
        if renewal > until:
            return renewals
        renewals.append(renewal)


def weekly_pay(shifts: list[tuple[str, str]], rate: int) -> int:
    """A week's pay in cents, at `rate` cents an hour.

    Shifts are ('HH:MM', 'HH:MM'); one that ends earlier than it starts runs past midnight. A shift of more
    than six hours includes one unpaid half hour. Paid time beyond eight hours in a shift is overtime.
    Of the other paid time, anything beyond 40 hours in the week is overtime too. Overtime earns one and a
    half times the rate. Only the final sum is rounded: to the nearest cent, halves up.
    """
    regular = overtime = 0
    for shift in shifts:
        start, end = [int(time[:2]) * 60 + int(time[3:]) for time in shift]
        minutes = (end - start) % 1440
        if minutes > 360:
            minutes -= 30
        overtime += max(minutes - 480, 0)
        regular += min(minutes, 480)
    overtime += max(regular - 2400, 0)
    regular = min(regular, 2400)
    return ((2 * regular + 3 * overtime) * rate + 60) // 120
