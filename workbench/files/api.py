from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from access.domain.proposals import Proposal
from intake.operations import quarantine as row_operations
from intake.operations import uploads as upload_operations
from intake.operations import withdrawal
from intake.queries import loaded, quarantine, uploads
from journal.models import Batch
from recon.models import QuarantinedRow
from workbench.files import serializers as shapes
from workbench.kit.api.base import Endpoint, ListEndpoint


class LoadedFiles(ListEndpoint):
    serializer_class = shapes.LoadedFileSerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Batch]:
        return loaded.files()


class LoadedFile(Endpoint):
    needs = {"GET": "read"}
    serializer_class = shapes.LoadedFileSerializer

    def get(self, request: Request, batch_id: int) -> Response:
        return Response(shapes.LoadedFileSerializer(loaded.file(batch_id)).data)


class Withdrawal(Endpoint):
    needs = {"POST": "load-files"}

    @extend_schema(
        request=shapes.WithdrawalSerializer, responses=dict.fromkeys((200, 202), shapes.LoadedFileSerializer)
    )
    def post(self, request: Request, batch_id: int) -> Response:
        """Takes the file out of the books. It stays stored, and may be loaded again.

        202 means that it is only proposed: a second person approves it under `approvals/`, or makes the same request.
        """
        batch = withdrawal.withdraw(self.actor, batch_id, **self.valid(shapes.WithdrawalSerializer))
        return Response(shapes.LoadedFileSerializer(batch).data, 202 if loaded.proposed_withdrawal(batch) else 200)


class Uploads(Endpoint):
    needs = {"POST": "load-files"}
    parser_classes = (MultiPartParser,)

    @extend_schema(request=shapes.NewUploadSerializer, responses={201: shapes.UploadSerializer})
    def post(self, request: Request) -> Response:
        """Holds files outside the books until they are loaded."""
        streams = [(file.name, file.file) for file in self.valid(shapes.NewUploadSerializer)["files"]]
        return Response(shapes.UploadSerializer(upload_operations.receive(self.actor, streams)).data, status=201)


class OneUpload(Endpoint):
    needs = {"GET": "read", "DELETE": "load-files"}
    serializer_class = shapes.UploadSerializer

    def get(self, request: Request, upload_id: int) -> Response:
        return Response(shapes.UploadSerializer(uploads.upload(upload_id)).data)

    def delete(self, request: Request, upload_id: int) -> Response:
        upload_operations.discard(self.actor, upload_id)
        return Response(status=204)


class OneUploadedFile(Endpoint):
    needs = {"GET": "read", "PUT": "load-files"}
    serializer_class = shapes.FilePreviewSerializer

    def get(self, request: Request, upload_id: int, file_id: int) -> Response:
        """The first rows of a file that is not yet loaded, as Tieout understands them."""
        return Response(shapes.FilePreviewSerializer(uploads.preview_of(uploads.waiting_file(upload_id, file_id))).data)

    @extend_schema(request=shapes.FileChoicesSerializer)
    def put(self, request: Request, upload_id: int, file_id: int) -> Response:
        """Says what the file holds and how to read it."""
        file = uploads.waiting_file(upload_id, file_id)
        upload_operations.describe(self.actor, file, **self.valid(shapes.FileChoicesSerializer))
        return self.get(request, upload_id, file_id)


class Loading(Endpoint):
    needs = {"POST": "load-files"}

    @extend_schema(request=shapes.LoadSerializer, responses={202: shapes.UploadSerializer})
    def post(self, request: Request, upload_id: int) -> Response:
        """Poll the upload until it is `done`, is `awaiting-approval`, or is a `draft` again with a `refusal`."""
        upload = upload_operations.load(self.actor, upload_id, **self.valid(shapes.LoadSerializer))
        return Response(shapes.UploadSerializer(upload).data, status=202)


@extend_schema(parameters=[shapes.QuarantineQuerySerializer])
class QuarantinedRows(ListEndpoint):
    serializer_class = shapes.QuarantinedRowSerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[QuarantinedRow]:
        wanted = self.valid(shapes.QuarantineQuerySerializer, self.request.query_params)
        return quarantine.in_state(wanted["state"], wanted.get("file"))


class Correction(Endpoint):
    needs = {"POST": "load-files"}

    @extend_schema(
        request=shapes.RowCorrectionSerializer, responses=dict.fromkeys((200, 202), shapes.QuarantinedRowSerializer)
    )
    def post(self, request: Request, row_id: int) -> Response:
        """202 means that it awaits a second person, under `approvals/`."""
        outcome = row_operations.correct(self.actor, row_id, self.valid(shapes.RowCorrectionSerializer)["columns"])
        return Response(
            shapes.QuarantinedRowSerializer(quarantine.row(row_id)).data, 202 if isinstance(outcome, Proposal) else 200
        )


class Dismissal(Endpoint):
    needs = {"POST": "load-files"}

    @extend_schema(request=shapes.RowDismissalSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        fields = self.valid(shapes.RowDismissalSerializer)
        row_operations.dismiss(self.actor, fields["rows"], fields["reason"])
        return Response(status=204)


urlpatterns = [
    path("files/", LoadedFiles.as_view(), name="api-files"),
    path("files/<int:batch_id>/", LoadedFile.as_view(), name="api-file"),
    path("files/<int:batch_id>/withdraw/", Withdrawal.as_view(), name="api-file-withdraw"),
    path("uploads/", Uploads.as_view(), name="api-uploads"),
    path("uploads/<int:upload_id>/", OneUpload.as_view(), name="api-upload"),
    path("uploads/<int:upload_id>/files/<int:file_id>/", OneUploadedFile.as_view(), name="api-upload-file"),
    path("uploads/<int:upload_id>/load/", Loading.as_view(), name="api-upload-load"),
    path("quarantine/", QuarantinedRows.as_view(), name="api-quarantine"),
    path("quarantine/dismiss/", Dismissal.as_view(), name="api-quarantine-dismiss"),
    path("quarantine/<int:row_id>/correct/", Correction.as_view(), name="api-quarantine-correct"),
]
