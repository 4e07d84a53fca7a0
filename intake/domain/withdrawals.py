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
