from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.http import urlencode

from escalation.queries import fills, orders, search
from journal.domain.ids import is_id
from rebates.models import Deal
from recon.queries import clocks, originals, settings
from workbench.browse.forms import FillFilter, OrderFilter
from workbench.kit.charts import Chart, Series
from workbench.kit.formats import duration
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of

GROUP_ROWS = 50


@allow("read")
def fill_list(request: PageRequest) -> HttpResponse:
    form = FillFilter(request.GET)
    asked = form.conditions()
    context = {"form": form, "page": page_of(request, fills.placed(**asked))}
    if not asked.pop("side"):
        context["total"] = fills.tallied(**asked).aggregate(total=Sum("count", default=0))["total"]
    return render(request, "browse/fills.html", context)


@allow("read")
def fill(request: PageRequest, fill_id: int) -> HttpResponse:
    story = fills.story(fill_id)
    found, place = story.fill, story.placement
    group = (
        fills.of_book(place.book_id).filter(match_id=place.match_id)[:GROUP_ROWS] if place and place.match_id else []
    )
    sample = clocks.latest_samples([found.venue], found.valid_us).get(found.venue)
    window = clocks.window(sample, settings.in_force().venue(found.venue))
    return render(
        request, "browse/fill.html", {"story": story, "fill": found, "fills": [found], "group": group, "window": window}
    )


@allow("read")
def order_list(request: PageRequest) -> HttpResponse:
    form = OrderFilter(request.GET)
    page = page_of(request, orders.listed(**form.conditions()))
    rows = [(book, fills.counted(book.states)) for book in page.rows]
    return render(request, "browse/orders.html", {"form": form, "page": page, "rows": rows})


@allow("read")
def order(request: PageRequest, key: str) -> HttpResponse:
    story = orders.story(key, request.GET.get("venue"))
    page = page_of(request, fills.of_book(story.book.id))
    context = {"story": story, "book": story.book, "page": page, "fills": [row.fill for row in page.rows]}
    return render(request, "browse/order.html", context)


@allow("read")
def search_results(request: PageRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    found = search.by_id(text)
    deal_id = text.strip() if Deal.objects.filter(deal_id=text.strip()).exists() else None
    if deal_id and not (found and found.is_exact):
        return redirect(f"{reverse('rebate-deal')}?{urlencode({'id': deal_id})}")
    if len(found) == 1 and found.is_exact and not (deal_id or found.symbol):
        if found.orders:
            book = found.orders[0]
            return redirect(f"{reverse('order', args=[book.subject])}?{urlencode({'venue': book.venue})}")
        return redirect("fill", found.fills[0].id) if found.fills else redirect("exception", found.exceptions[0].id)
    rows = [(book, fills.counted(book.states)) for book in found.orders]
    return render(request, "browse/search.html", {"text": text, "found": found, "rows": rows, "deal_id": deal_id})


@allow("read")
def original_rows(request: PageRequest) -> HttpResponse:
    fill_ids, event_ids = (
        [int(text) for text in request.GET.getlist(name) if is_id(text)] for name in ("fill", "event")
    )
    return render(request, "browse/original_rows.html", {"originals": originals.of(fill_ids, event_ids)})


@allow("read")
def clock(request: PageRequest) -> HttpResponse:
    name = request.GET.get("venue", "")
    venue = settings.in_force().venue(name)
    page = page_of(request, clocks.samples(name), size=100)
    rows = [(sample, clocks.window(sample, venue)) for sample in page.rows]
    series = [
        Series("Window", [(sample.valid_us, window.width_us / 1000) for sample, window in rows], "area"),
        Series("Dispersion", [(sample.valid_us, sample.dispersion_us / 1000) for sample, _ in rows], "step", "teal"),
    ]
    context = {"name": name, "page": page, "rows": rows, "assumed_width": duration(clocks.window(None, venue).width_us)}
    return render(request, "browse/clock.html", {**context, "drawing": Chart("The window over time", series, "ms")})


urlpatterns = [
    path("fills/", fill_list, name="fills"),
    path("fills/<int:fill_id>/", fill, name="fill"),
    path("orders/", order_list, name="orders"),
    path("orders/<path:key>/", order, name="order"),
    path("search/", search_results, name="search"),
    path("originals/", original_rows, name="originals"),
    path("clock/", clock, name="clock"),
]
