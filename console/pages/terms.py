"""The product's own words, explained where they appear."""

from secrets import token_hex

from django.template import Library
from django.utils.html import format_html

register = Library()

GLOSSARY = {
    "bar": "The share of a class's tasks that a model must be proven to pass to be sent that work.",
    "prior": "A starting opinion from 1 to 5, where 5 is best. It comes from the price or the name unless "
    "you set it, and is not measured. It weighs in the weighted score, and proves nothing.",
    "unproven": "Its share of passes reaches the bar, but on too few tasks to be sure. The router does not "
    "move calls to it until a run settles that.",
    "proven": "Even the lower end of its interval reaches the bar, so the router may move calls to it.",
    "reference": "The model that a saving is measured against: the one that the caller named, else the "
    "workspace's, else the cheapest of the top quality tier.",
    "task class": "The kind of work, such as extraction. A hint, a key or a policy gives it, and evidence is "
    "kept for each.",
    "in shadow": "Calls keep their model, and the router records what it would have done.",
}


@register.simple_tag
def term(label: str, meaning: str = "") -> str:
    """A popover, because neither a keyboard nor a touch screen can reach a tooltip."""
    return format_html(
        '<button type="button" class="term" popovertarget="term-{0}" title="{2}">{1}</button>'
        '<span class="meaning" id="term-{0}" popover>{2}</span>',
        token_hex(4),
        label,
        meaning or GLOSSARY[label.lower()],
    )
