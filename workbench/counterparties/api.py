from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from counterparties.operations import answers, contacts, sending
from counterparties.queries import directory
from journal import queries
from workbench.counterparties.views import file_response, workbook_response
from workbench.kit.api.base import Endpoint, Unpaged

_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


class ContactsSerializer(serializers.Serializer[Any]):
    counterparty = serializers.CharField()
    addresses = serializers.ListField(child=serializers.CharField())
    answer_hours = serializers.IntegerField(default=24, help_text="Hours of business days.")


class CounterpartySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    addresses = serializers.ListField(child=serializers.CharField(), source="contacts.addresses")
    answer_hours = serializers.IntegerField(source="contacts.answer_hours")
    open = serializers.IntegerField()
    awaiting_answer = serializers.IntegerField()
    to_chase = serializers.IntegerField()


class BreaksSerializer(serializers.Serializer[Any]):
    counterparty = serializers.CharField()
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62),
        required=False,
        help_text="The exceptions. By default, all that are open with this counterparty.",
    )

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        return asked if "ids" in asked else {**asked, "ids": directory.open_ids(asked["counterparty"])}


class SendSerializer(BreaksSerializer):
    version = serializers.IntegerField(min_value=0, max_value=2**62, help_text="The last log entry that you have seen.")
    message = serializers.CharField(default="", allow_blank=True, help_text="It starts the e-mail.")
    by_mail = serializers.BooleanField(default=True, help_text="False records that you sent the workbook yourself.")


class SentSerializer(serializers.Serializer[Any]):
    seq = serializers.IntegerField(help_text="The log entry, by which `attachments/` gives the workbook.")
    breaks = serializers.IntegerField()
    to = serializers.ListField(child=serializers.CharField())
    failed = serializers.DictField(child=serializers.CharField(), help_text="Why, by address.")
    answer_by = serializers.DateTimeField()


class CounterpartyAnswerSerializer(BreaksSerializer):
    note = serializers.CharField(help_text="What they said.")
    answered = serializers.IntegerField(read_only=True)


class AttachmentSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(write_only=True, allow_empty_file=True)
    note = serializers.CharField(default="", allow_blank=True, write_only=True)
    answer_of = serializers.CharField(default="", allow_blank=True, write_only=True, help_text="Whose answer it is.")
    seq = serializers.IntegerField(read_only=True, help_text="The log entry, by which `attachments/` gives the file.")


class Counterparties(Unpaged):
    @extend_schema(responses=CounterpartySerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(CounterpartySerializer(directory.standings(queries.now()), many=True).data)


class Contacts(Endpoint):
    needs = {"POST": "contact-counterparties"}
    serializer_class = ContactsSerializer

    def post(self, request: Request) -> Response:
        """Replaces a counterparty's contacts."""
        return Response(ContactsSerializer(contacts.set_contacts(self.actor, **self.valid(ContactsSerializer))).data)


class Workbook(Endpoint):
    needs = {"POST": "read"}

    @extend_schema(request=BreaksSerializer, responses=_FILE)
    def post(self, request: Request) -> HttpResponseBase:
        """The workbook that would be sent. Nothing is sent or logged."""
        asked = self.valid(BreaksSerializer)
        return workbook_response(asked["counterparty"], asked["ids"])


class Send(Endpoint):
    needs = {"POST": "contact-counterparties"}

    @extend_schema(request=SendSerializer, responses=SentSerializer)
    def post(self, request: Request) -> Response:
        """E-mails the workbook to the counterparty's contacts."""
        asked = self.valid(SendSerializer)
        return Response(SentSerializer(sending.send(self.actor, case_ids=asked.pop("ids"), **asked)).data)


class Answer(Endpoint):
    needs = {"POST": "contact-counterparties"}
    serializer_class = CounterpartyAnswerSerializer

    def post(self, request: Request) -> Response:
        """Records that the counterparty has answered, so that they are no longer chased."""
        asked = self.valid(CounterpartyAnswerSerializer)
        count = answers.record_answer(self.actor, asked["counterparty"], asked["ids"], asked["note"])
        return Response({**asked, "answered": count})


class Attach(Endpoint):
    needs = {"POST": "contact-counterparties"}
    parser_classes = (MultiPartParser,)

    @extend_schema(request=AttachmentSerializer, responses={201: AttachmentSerializer})
    def post(self, request: Request, case_id: int) -> Response:
        """Keeps a reply or a confirmation with the exception."""
        asked = self.valid(AttachmentSerializer)
        file = asked.pop("file")
        return Response({"seq": answers.attach(self.actor, case_id, file.name, file, **asked)}, status=201)


class KeptFile(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(responses=_FILE)
    def get(self, request: Request, file_seq: int) -> HttpResponseBase:
        """The file that a log entry attached, or the workbook that it sent."""
        return file_response(file_seq)


urlpatterns = [
    path("counterparties/", Counterparties.as_view(), name="api-counterparties"),
    path("counterparties/contacts/", Contacts.as_view(), name="api-counterparty-contacts"),
    path("counterparties/workbook/", Workbook.as_view(), name="api-breaks-workbook"),
    path("counterparties/send/", Send.as_view(), name="api-breaks-send"),
    path("counterparties/answer/", Answer.as_view(), name="api-breaks-answer"),
    path("exceptions/<int:case_id>/attachments/", Attach.as_view(), name="api-exception-attach"),
    path("attachments/<int:file_seq>/", KeptFile.as_view(), name="api-attachment"),
]
