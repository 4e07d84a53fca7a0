"""What a person may do to files that can have to wait for a second person."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from access.domain.proposals import Status
from escalation.domain.second_person import ActProposed


class WithdrawalProposed(ActProposed, frozen=True, kw_only=True):
    KIND = "batch.withdrawal-proposed"
    TO_PROPOSE = TO_APPROVE = "load-files"
    ENDED_BY = {"batch.withdrawn": Status.APPROVED}  # The command line withdraws a file at once.

    id: int
    name: str

    def log_subject(self) -> str:
        return f"batch:{self.id}"

    def deed(self) -> str:
        return f"withdraw {self.name}"


class ProposedFile(msgspec.Struct, frozen=True):
    name: str
    holds: str
    source: str
    sha256: str
    reading: dict[str, Any]


class UploadProposed(ActProposed, frozen=True, kw_only=True):
    KIND = "upload.proposed"
    TO_PROPOSE = TO_APPROVE = "load-files"

    upload: int
    files: list[ProposedFile]

    def log_subject(self) -> str:
        return upload_subject(self.upload)

    def deed(self) -> str:
        return f"load {', '.join(file.name for file in self.files)}"

    def particulars(self) -> Sequence[str]:
        return [
            f"{file.name}: {file.holds}"
            + (f", from {file.source}" if file.source else "")
            + (f", read with {json.dumps(file.reading, ensure_ascii=False)}" if file.reading else "")
            for file in self.files
        ]


def upload_subject(upload_id: int) -> str:
    return f"upload:{upload_id}"


class RowCorrectionProposed(ActProposed, frozen=True, kw_only=True):
    KIND = "correction.proposed"
    TO_PROPOSE = TO_APPROVE = "load-files"
    ENDED_BY = {"row.corrected": Status.LAPSED, "row.dismissed": Status.LAPSED}

    row: int
    line: int
    file: str
    cells: dict[str, str]  # The whole row, as it would be stored.
    changed: dict[str, tuple[str, str]]  # By column: before and after.

    def log_subject(self) -> str:
        return f"row:{self.row}"

    def deed(self) -> str:
        return f"correct line {self.line} of {self.file}"

    def particulars(self) -> Sequence[str]:
        changes = [f"{name}: from “{before}” to “{after}”" for name, (before, after) in self.changed.items()]
        return [
            *changes,
            "The row would be " + ", ".join(f"{name} {cell}" for name, cell in self.cells.items() if cell),
        ]
