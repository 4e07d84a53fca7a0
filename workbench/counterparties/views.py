"""Counterparties' contacts, putting breaks to them, and what comes back."""

import re
from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.urls import path
from django_htmx.http import HttpResponseClientRefresh

from counterparties.domain.messages import file_name
from counterparties.domain.workbook import summary
from counterparties.operations import answers, contacts, sending
from counterparties.queries import directory, files, workbook
from escalation.queries import cases
from journal import queries
from journal.domain.words import counted
from journal.errors import Refused
from workbench.counterparties.forms import AnswerForm, AttachForm, BreaksForm, ContactsForm, SelectionForm, SendForm
from workbench.kit.forms import cleaned
from workbench.kit.guard import PageRequest, allow
from workbench.review import queues, selection

_BREAKS_SHOWN = 5


@allow("read")
def listing(request: PageRequest) -> HttpResponse:
    with queries.snapshot():
        context = {"standings": directory.standings(queries.now()), "version": queries.head_seq()}
    return render(request, "counterparties/list.html", context)


@allow(post="contact-counterparties")
def set_contacts(request: PageRequest) -> HttpResponse:
    asked = cleaned(ContactsForm(request.POST))
    addresses = re.split(r"[,;\s]+", asked["addresses"])
    contacts.set_contacts(request.actor, asked["counterparty"], addresses, asked["answer_hours"])
    messages.success(request, f"Saved the contacts of {asked['counterparty']}.")
    return HttpResponseClientRefresh()


@allow(post="contact-counterparties")
def prepare(request: PageRequest) -> HttpResponse:
    """Splits a selection by counterparty, and shows what each would be sent."""
    asked = cleaned(SelectionForm(request.POST))
    only = asked["counterparty"]
    with queries.snapshot():
        version = queries.head_seq()
        if only and not asked["ids"]:
            ids = directory.open_ids(only)
        else:
            wanted = {"matching": asked["matching"], "version": asked["version"]} if asked["matching"] else asked
            ids = selection.chosen_ids(queues.Desk(request.actor, queries.now()), wanted)
        found = directory.by_counterparty(cases.by_id(ids).values())
        groups = [
            {
                "name": name,
                "contacts": directory.contacts_of(name),
                "count": len(theirs),
                "ids": " ".join(str(case.id) for case in theirs[: workbook.MOST_BREAKS]),
                "sending": min(len(theirs), workbook.MOST_BREAKS),
                "awaited": sum(name in case.answers_due for case in theirs),
                "shown": [_columns(summary(each)) for each in workbook.breaks(name, theirs[:_BREAKS_SHOWN])],
            }
            for name, theirs in found.items()
            if only in ("", name)
        ]
    if not groups:
        raise Refused("None of these is an open break with a counterparty.")
    left_out = len(set(ids) - {case.id for theirs in found.values() for case in theirs})
    return render(request, "counterparties/send.html", {"groups": groups, "version": version, "left_out": left_out})


def _columns(row: dict[str, str | None]) -> dict[str, str | None]:
    return {name.lower().replace(" ", "_"): value for name, value in row.items()}


@allow(post="contact-counterparties")
def send(request: PageRequest) -> HttpResponse:
    asked = cleaned(SendForm(request.POST))
    name, ids = asked["counterparty"], asked["ids"]
    sent = sending.send(request.actor, name, ids, asked["version"], asked["message"], by_mail=asked["how"] == "mail")
    return render(request, "counterparties/sent.html", {"name": name, "sent": sent})


@allow(post="read")
def download(request: PageRequest) -> FileResponse:
    asked = cleaned(BreaksForm(request.POST))
    return workbook_response(asked["counterparty"], asked["ids"])


def workbook_response(counterparty: str, case_ids: list[int]) -> FileResponse:
    with queries.snapshot():
        content = workbook.content(counterparty, workbook.chosen(counterparty, case_ids))
    return _as_download(file_name(counterparty, queries.now().date()), content)


@allow(post="contact-counterparties")
def answered(request: PageRequest) -> HttpResponse:
    asked = cleaned(AnswerForm(request.POST))
    count = answers.record_answer(request.actor, asked["counterparty"], asked["ids"], asked["note"])
    messages.success(request, f"Recorded the answer of {asked['counterparty']} on {counted(count, 'exception')}.")
    return HttpResponseClientRefresh()


@allow(post="contact-counterparties")
def attach(request: PageRequest, case_id: int) -> HttpResponse:
    asked = cleaned(AttachForm(request.POST, request.FILES))
    answers.attach(request.actor, case_id, asked["file"].name, asked["file"], asked["note"], asked["answer_of"])
    messages.success(request, "Attached.")
    return HttpResponseClientRefresh()


@allow("read")
def kept_file(request: PageRequest, file_seq: int) -> FileResponse:
    return file_response(file_seq)


def file_response(seq: int) -> FileResponse:
    return _as_download(*files.named_by(seq))


def _as_download(name: str, content: bytes) -> FileResponse:
    """Never with the type that its name suggests: a browser must not show a stranger's HTML as Tieout's own page."""
    return FileResponse(BytesIO(content), as_attachment=True, filename=name, content_type="application/octet-stream")


urlpatterns = [
    path("counterparties/", listing, name="counterparties"),
    path("counterparties/contacts/", set_contacts, name="counterparty-contacts"),
    path("counterparties/prepare/", prepare, name="breaks-prepare"),
    path("counterparties/send/", send, name="breaks-send"),
    path("counterparties/workbook/", download, name="breaks-workbook"),
    path("counterparties/answer/", answered, name="breaks-answer"),
    path("exceptions/<int:case_id>/attachments/", attach, name="exception-attach"),
    path("attachments/<int:file_seq>/", kept_file, name="attachment"),
]
