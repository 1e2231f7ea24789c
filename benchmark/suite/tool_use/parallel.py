"""One request that takes several calls, and none too many."""

from random import Random

from benchmark.suite.business import PRODUCTS, TEAMS, codes, paragraphs, shuffled, table
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import TEXT, WHOLE, acting, call, one_of, request, tool, user

TOGETHER = "When a request takes several calls, make them all together in one turn."
ROLES = ("viewer", "editor", "admin")
STOCK_TOOLS = [
    tool("order_stock", "Order more of one item from its supplier.", sku=TEXT, units=WHOLE),
    tool("correct_count", "Overwrite the recorded stock of an item after a recount.", sku=TEXT, units=WHOLE),
    tool("set_minimum", "Change the minimum stock of an item.", sku=TEXT, units=WHOLE),
]
ACCESS_TOOLS = [
    tool("add_member", "Give access to someone who has none.", staff_id=TEXT, role=one_of(ROLES)),
    tool("change_role", "Change the role of someone who has access.", staff_id=TEXT, role=one_of(ROLES)),
    tool("remove_member", "Take away someone's access.", staff_id=TEXT),
]


def restock(rng: Random, level: Level) -> Example:
    cases = ["low", "low", "enough", "at minimum", "covered", "low", "low", "discontinued"][
        : (3, 5, 8)[level]
    ]
    rows, calls = [], []
    for case, sku, product in zip(cases, codes(rng, "SKU", 8), shuffled(rng, PRODUCTS), strict=False):
        minimum, pack = rng.randrange(30, 90, 5), rng.choice((6, 8, 12, 25))
        target, gap = minimum + rng.randrange(40, 120, 10), rng.randint(2, 14)
        position = minimum + {"enough": gap, "at minimum": 0, "covered": gap}.get(case, -gap)
        ordered = 20 if case == "covered" else rng.choice((0, 5, 12)) if level else 0
        note = "discontinued" if case == "discontinued" else "active"
        rows.append((sku, product, position - ordered, minimum, target, ordered, pack, note))
        if case == "low":
            units = target - position
            calls.append(
                call("order_stock", sku=sku, units=units + (-units % pack if level is Level.HARD else 0))
            )
    width = (5, 6, 8)[level]
    header = ("SKU", "Item", "In stock", "Minimum", "Target", "On order", "Pack", "Status")
    rules = (
        "Reorder every item that is below its minimum: just enough to bring it up to its target.",
        "Throughout, count what is on order as if it were in stock.",
        "Round each order up to whole packs, though you still give it in units. Order nothing discontinued.",
    )
    sheet = table(header[:width], (row[:width] for row in shuffled(rng, rows)))
    text = paragraphs("Here is this morning's stock sheet.", sheet, " ".join(rules[: level + 1]))
    return acting(request(rng, "purchasing", TOGETHER, STOCK_TOOLS, [user(text)]), calls, calls[:-1])


def review_access(rng: Random, level: Level) -> Example:
    cases = ["same", "new", "gone", "changed", "same", "capped", "held", "gone"][: (3, 5, 8)[level]]
    current, approved, calls = [], [], []
    staff = codes(rng, "EMP", len(cases))
    for case, person in zip(cases, staff, strict=True):
        old, new = rng.sample(ROLES, 2)
        if case == "capped":
            old, new = "viewer", "admin"
        if case != "new":
            current.append((person, old))
        if case not in ("gone", "held"):
            approved.append((person, old if case == "same" else new))
        if case == "gone":
            calls.append(call("remove_member", staff_id=person))
        elif case not in ("same", "held"):
            name = "add_member" if case == "new" else "change_role"
            calls.append(call(name, staff_id=person, role="editor" if case == "capped" else new))
    text = paragraphs(
        f"These people have access to the {rng.choice(TEAMS)} workspace now:",
        table(("Staff ID", "Role"), shuffled(rng, current)),
        "This is the full list approved in the quarterly review:",
        table(("Staff ID", "Role"), shuffled(rng, approved)),
        "Make the workspace match the approved list, and leave alone whatever is already right.",
        f"Two exceptions: {staff[5]} is a contractor, so gets editor if the list says anything higher, and "
        f"{staff[6]} is helping the auditors, so keeps the present access."
        if level is Level.HARD
        else "",
    )
    return acting(request(rng, "IT", TOGETHER, ACCESS_TOOLS, [user(text)]), calls, calls[:-1])


def parallel_calls(rng: Random, level: Level) -> Example:
    return rng.choice((restock, review_access))(rng, level)
