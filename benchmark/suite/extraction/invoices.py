"""Invoices, where what is to be paid, and when, is not always what is printed."""

from calendar import monthrange
from datetime import timedelta
from random import Random

from benchmark.suite.business import (
    PRODUCTS,
    codes,
    companies,
    long_date,
    money,
    paragraphs,
    shuffled,
    some_weekday,
    table,
)
from benchmark.suite.example import Example, Level
from benchmark.suite.extraction.record import Field, record

CONTINENTAL = str.maketrans(",.", ".,")
NUMBER_LABELS = ("Invoice number", "Invoice no.", "Invoice ref.")
HEADINGS = (
    "INVOICE\nFrom: {supplier}\nBill to: {customer}",
    "{supplier}\nSales invoice\nCustomer: {customer}",
    "To the accounts department, {customer}\nInvoice issued by {supplier}",
)


def invoice(rng: Random, level: Level) -> Example:
    return plain_invoice(rng) if level is Level.EASY else adjusted_invoice(rng, level is Level.HARD)


def opening(rng: Random) -> tuple[str, str, dict[str, Field]]:
    supplier, customer = companies(rng, 2)
    number, earlier = codes(rng, "INV", 2)
    heading = rng.choice(HEADINGS).format(supplier=supplier, customer=customer)
    fields = {
        "invoice_number": Field("the number of this invoice, as a string with its prefix", number),
        "supplier": Field("the full name of the company that issued it", supplier),
    }
    return f"{heading}\n{rng.choice(NUMBER_LABELS)}: {number}", earlier, fields


def plain_invoice(rng: Random) -> Example:
    heading, _, fields = opening(rng)
    quantity, price, freight = rng.randint(2, 9), rng.randint(900, 9000), rng.randrange(500, 4000, 50)
    total = quantity * price + freight
    material = paragraphs(
        f"{heading}\nDate: {long_date(some_weekday(rng))}",
        f"{quantity} {rng.choice(PRODUCTS)}: {money(quantity * price)}\nDelivery: {money(freight)}\n"
        f"{rng.choice(('Total', 'Amount due', 'Please pay'))}: {money(total)}",
    )
    fields["total"] = Field("the amount to pay in dollars, as a number", total / 100)
    return record(material, "Extract the details of this invoice.", fields, total=quantity * price / 100)


def adjusted_invoice(rng: Random, hard: bool) -> Example:
    def euros(cents: int) -> str:
        return f"{money(cents, '').translate(CONTINENTAL)} EUR" if hard else money(cents, "€")

    heading, earlier, fields = opening(rng)
    issued, days = some_weekday(rng), rng.choice((14, 21, 30, 45))
    delivered = issued - timedelta(weeks=rng.randint(1, 3))
    order = rng.choice((None, *codes(rng, "PO", 2)))
    references = [
        f"Invoice date: {long_date(issued)}",
        f"Delivered: {long_date(delivered)}",
        f"Our quotation: {codes(rng, 'QT', 1)[0]}",
        f"Previous invoice: {earlier} (settled)",
        f"Your order: {order or 'placed by telephone'}",
    ]
    # Whole euros and round percentages leave nothing to be rounded.
    lines = [(name, rng.randint(8, 40), rng.randint(12, 140) * 100) for name in rng.sample(PRODUCTS, 4)]
    discount, tax = rng.choices((10, 20), k=2)
    goods = sum(quantity * price for _, quantity, price in lines)
    freight, deposit = rng.randint(30, 120) * 100, goods // 20000 * 5000
    net = goods * (100 - discount) // 100 + freight
    total = net * (100 + tax) // 100
    totals = (
        f"Goods: {euros(goods)}\nLess {discount}% discount on goods: {euros(goods * discount // 100)}\n"
        f"Freight: {euros(freight)}\nVAT at {tax}%: {euros(total - net)}\nInvoice total: {euros(total)}"
    )
    notes = [f"Your deposit of {euros(deposit)} has been received and is not reflected in the total above."]
    owed, start = total - deposit, issued
    if hard:
        (returned, _, price), (replaced, *_) = rng.sample(lines, 2)
        count = rng.randint(2, 7)
        owed -= count * price * (100 - discount) * (100 + tax) // 10000
        start = delivered.replace(day=monthrange(delivered.year, delivered.month)[1])
        notes += [
            f"Payment is due {days} days after the last day of the month in which the goods were delivered.",
            f"Since this invoice was drawn up, you have returned {count} of the {returned}. Please deduct "
            "what you were charged for them, after discount and with VAT.",
            f"The {rng.randint(2, 5)} {replaced} that arrived damaged have been replaced free of charge, so "
            "that line stands.",
        ]
    else:
        notes.append(f"Payment is due {days} days after the invoice date.")
    rows = [(name.capitalize(), count, euros(price), euros(count * price)) for name, count, price in lines]
    material = paragraphs(
        "\n".join([heading, *shuffled(rng, references)]),
        table(("Item", "Quantity", "Unit price", "Amount"), rows),
        totals,
        "\n".join(shuffled(rng, notes)),
    )
    fields |= {
        "purchase_order": Field("the customer's order number with its prefix, or null if none", order),
        "due_date": Field("the day payment is due, as YYYY-MM-DD", str(start + timedelta(days))),
        "amount_owed": Field("what is left to pay in euros, as a number such as 1234.56", owed / 100),
    }
    return record(material, "Prepare this invoice for payment.", fields, amount_owed=total / 100)
