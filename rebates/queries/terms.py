from collections.abc import Collection, Iterable

import msgspec
from django.db.models import Q, QuerySet

from rebates.domain.programmes import Programme
from rebates.domain.terms import Membership, Terms, Version
from rebates.models import PartnerVersion, ProgrammeVersion
from recon.models import BatchStatus

_MEMBERSHIP = ("id", "effective_us", "name", "programme", "master")


def standing_memberships() -> QuerySet[PartnerVersion]:
    return PartnerVersion.objects.exclude(_is_withdrawn())


def versions() -> list[Version]:
    """But for those of withdrawn files."""
    return _versions()[0]


def all_terms(without_batches: Collection[int] = ()) -> Terms:
    """`without_batches` gives them as they would be if those files were withdrawn."""
    rows = standing_memberships().exclude(batch_id__in=without_batches).values_list(*_MEMBERSHIP)
    standing, withdrawn = _versions(without_batches)
    return Terms(standing, [Membership(*row) for row in rows], withdrawn)


def terms_of(partners: Iterable[str] = ()) -> Terms:
    """Every programme, but only these partners and whoever has ever been above them."""
    memberships: list[Membership] = []
    wanted, asked = set(partners), set[str]()
    while wanted:
        rows = standing_memberships().filter(name__in=wanted).values_list(*_MEMBERSHIP)
        memberships += (found := [Membership(*row) for row in rows])
        asked |= wanted
        wanted = {member.master for member in found if member.master} - asked
    standing, withdrawn = _versions()
    return Terms(standing, memberships, withdrawn)


def _is_withdrawn() -> Q:
    return Q(batch_id__in=BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN).values("batch_id"))


def _versions(without_batches: Collection[int] = ()) -> tuple[list[Version], list[Version]]:
    """Those that stand, and those that were withdrawn."""
    rows = ProgrammeVersion.objects.annotate(withdrawn=_is_withdrawn()).order_by("id")
    found: tuple[list[Version], list[Version]] = ([], [])
    for row in rows:
        version = Version(row.id, row.effective_us, msgspec.json.decode(row.definition, type=Programme))
        found[row.withdrawn or row.batch_id in without_batches].append(version)
    return found
