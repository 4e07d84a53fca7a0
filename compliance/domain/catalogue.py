"""Every kind of event that the log can hold."""

from access.domain import log_events as access
from compliance.domain import log_events as compliance
from counterparties.domain import log_events as counterparties
from escalation.domain import case_events, change_events, second_person
from escalation.domain import log_events as escalation
from escalation.domain.gate import switch
from intake.domain import log_events as intake
from intake.domain import proposed_acts
from journal.domain import log_events as journal
from journal.domain.events import Catalogue, LogEvent
from rebates.domain import log_events as rebates
from recon.domain import log_events as recon

ALL_EVENTS = Catalogue(
    LogEvent,
    journal,
    access,
    recon,
    case_events,
    change_events,
    second_person,
    switch,
    proposed_acts,
    escalation,
    rebates,
    intake,
    counterparties,
    compliance,
)
