"""Signs the head of the log. Call these outside any transaction: only what is committed may be signed."""

from collections.abc import Iterator

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import transaction
from django.utils import timezone

from journal import log, queries, vault
from journal.domain import chain, signing
from journal.domain.log_events import SIGNING_KEY, CheckpointsRestarted, KeyCreated, KeyEvent, KeyRotated
from journal.domain.signing import Checkpoint
from journal.domain.time import iso
from journal.errors import Refused
from journal.models import Entry

_REMEDY = "Restore that folder, or see `tieout checkpoint --help`."


def sign() -> Checkpoint | None:
    """The checkpoint of the head, made if need be, or None for an empty log."""
    with vault.lock():
        last = vault.last_checkpoint()
        if last is None and queries.head() is None:
            return None
        key = vault.private_key()
        if last is None and not _is_keyed():
            key = key or _new_key()
            _announce("system", KeyCreated(fingerprint=_fingerprint(key)))
        if key is None:
            raise Refused(f"No checkpoint was made: the signing key is not in {vault.folder()}. {_REMEDY}")
        return _sign_head(key)


def rotate_key(actor: str) -> Checkpoint:
    """The old key, if it is still there, signs the entry that names its successor, and is then destroyed."""
    with vault.lock():
        _extending_head()
        old, new = vault.private_key(), Ed25519PrivateKey.generate()
        vault.trust(new)
        _announce(actor, KeyRotated(fingerprint=_fingerprint(new), previous=_fingerprint(old) if old else None))
        if old:
            _sign_head(old)
        vault.use(new)
        return _sign_head(new)


def restart(actor: str, reason: str) -> Checkpoint:
    """Accepts the log as it is now, after a restore that lost entries or checkpoints. The log says so for ever."""
    if not reason.strip():
        raise Refused("Starting the checkpoints again needs a reason.")
    with vault.lock():
        if fault := chain.first_fault(Entry.objects.order_by("seq").values_list("seq", "payload", "hash").iterator()):
            raise Refused(f"A broken chain cannot be signed. {fault}")
        if not (finding := next(_faults(), None)):
            raise Refused("The checkpoints agree with the log, so there is nothing to start again.")
        key = vault.private_key() or _new_key()
        vault.trust(key)
        _announce(actor, CheckpointsRestarted(fingerprint=_fingerprint(key), reason=reason.strip(), finding=finding))
        if (path := vault.folder() / vault.CHECKPOINTS).exists():
            path.rename(path.with_name(f"checkpoints-until-{timezone.now():%Y%m%dT%H%M%S.%f}.jsonl"))
        return _sign_head(key)


def faults() -> Iterator[str]:
    """This must not run in a snapshot, which a later checkpoint would outrun."""
    if vault.folder().is_dir() and not vault.last_checkpoint():
        # A first checkpoint may be on its way.
        with vault.lock():
            pass
    return _faults()


def _faults() -> Iterator[str]:
    try:
        signed, keys = vault.checkpoints(), vault.trusted_keys()
    except Refused as damage:
        yield str(damage)
        return
    if not signed and _is_keyed():
        yield f"This log has been signed before, but {vault.folder()} holds no checkpoints. {_REMEDY}"
    for start in range(0, len(signed), 10_000):
        some = signed[start : start + 10_000]
        hashes = dict(Entry.objects.filter(seq__in=[one.seq for one in some]).values_list("seq", "hash"))
        for one in some:
            if fault := signing.checkpoint_fault(one, keys) or signing.mismatch(one, hashes.get(one.seq)):
                yield fault


def _is_keyed() -> bool:
    """The log names its keys, so that a store which has been parted from its checkpoints does not pass for new."""
    return Entry.objects.filter(subject=SIGNING_KEY).exists()


def _new_key() -> Ed25519PrivateKey:
    key = Ed25519PrivateKey.generate()
    vault.trust(key)
    vault.use(key)
    return key


@transaction.atomic
def _announce(actor: str, event: KeyEvent) -> None:
    log.record(actor, event)


def _fingerprint(key: Ed25519PrivateKey) -> str:
    return signing.fingerprint(signing.public_key(key))


def _sign_head(key: Ed25519PrivateKey) -> Checkpoint:
    seq, digest = _extending_head()
    last, public = vault.last_checkpoint(), signing.public_key(key)
    if last and (last.seq, last.key) == (seq, public):
        return last
    if not vault.public_key_path(public).exists():
        vault.trust(key)
    signed = signing.checkpoint(key, seq, digest, iso(timezone.now()))
    vault.add_checkpoint(signed)
    return signed


def _extending_head() -> tuple[int, str]:
    """The head, provided that an unbroken chain leads to it from the last checkpoint."""
    last = vault.last_checkpoint()
    after = (last.seq, last.hash) if last else (0, chain.GENESIS)
    with queries.snapshot():
        fault = last and signing.mismatch(
            last, Entry.objects.filter(seq=last.seq).values_list("hash", flat=True).first()
        )
        since = Entry.objects.filter(seq__gt=after[0]).order_by("seq").values_list("seq", "payload", "hash")
        if fault := fault or chain.first_fault(since.iterator(), after):
            raise Refused(f"No checkpoint was made. {fault} (Each database needs a TIEOUT_HOME of its own.)")
        head = queries.head()
    return (head.seq, head.hash) if head else after
