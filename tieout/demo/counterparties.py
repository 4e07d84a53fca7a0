from access.domain.roles import Actor
from counterparties.operations import contacts, sending
from escalation.queries import cases
from journal import queries
from tieout.demo.desk import VENUE


def ask_the_broker(operator: Actor) -> None:
    """The operator sends the workbook by hand, so that the demo needs no mail server and can send nothing out."""
    contacts.set_contacts(operator, VENUE, ["trade-support@broker.example"], answer_hours=24)
    disputed = cases.still_open().filter(venue=VENUE, causes=["price"]).values_list("id", flat=True)
    sending.send(operator, VENUE, list(disputed), queries.head_seq(), by_mail=False)
