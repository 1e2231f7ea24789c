from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from console.accounts.models import Change
from console.accounts.roles import OPERATORS
from console.pages.access import Visit, allow


@allow(OPERATORS)
def index(request: Visit) -> HttpResponse:
    page = Paginator(Change.objects.all(), 30).get_page(request.GET.get("page"))
    return render(request, "accounts/changes.html", {"page": page})


@allow(OPERATORS)
def detail(request: Visit, pk: int) -> HttpResponse:
    change = get_object_or_404(Change, pk=pk)
    page = Paginator(change.differences(), 200).get_page(request.GET.get("page"))
    return render(request, "accounts/change.html", {"change": change, "page": page})
