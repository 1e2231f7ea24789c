from django.http import HttpResponse
from django.shortcuts import render

from console.accounts.roles import READERS
from console.pages.access import Visit, allow
from console.pages.flow import public_url
from console.pages.forms.calls import RouteForm
from console.pages.snippets import KEY_VARIABLE, snippets
from routing.scoring.snapshot import Strategy
from routing.scoring.weighted import STRATEGIES

TEMPLATE = "build/developer.html"
MESSAGES = [{"role": "user", "content": "Say hello in five words."}]
PURPOSES: dict[Strategy, str] = {
    "balanced": "Price and quality count alike.",
    "cost": "For bulk work, where price matters most.",
    "latency": "For when someone is waiting.",
    "intelligence": "For hard work, whatever it costs.",
}


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    form, url = RouteForm(request.GET), public_url(request)
    cards = [("", "What a call gets if it names no strategy.", form.snapshot.settings.weights)]
    cards += [(name, PURPOSES[name], weights) for name, weights in STRATEGIES.items()]
    context = {
        "form": form,
        "cards": cards,
        "gateway": f"{url}/v1",
        "key_variable": KEY_VARIABLE,
        "snippets": snippets(url, form.chat(MESSAGES)) if form.is_valid() else [],
    }
    return render(request, f"{TEMPLATE}#snippets" if request.htmx else TEMPLATE, context)
