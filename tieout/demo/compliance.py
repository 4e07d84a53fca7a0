from access.domain.roles import Actor
from compliance.operations import signing_off, verifying
from compliance.queries import days
from journal import checkpoints

REASON = "Queried with the venue; an answer is due tomorrow."


def close_the_day(people: dict[str, Actor]) -> None:
    """One venue's day is signed off, another's awaits its second person, and the store is verified."""
    standing = [(day, days.readiness(day.venue, day.day)) for day in reversed(days.recent()[0])]
    closable = [day for day, ready in standing if not (ready.obstacles or ready.missing)]
    put_forward = [
        signing_off.request(people["second-supervisor"], day.venue, day.day, {}, other_reason=REASON)
        for day in closable[:2]
    ]
    for day in put_forward[:1]:
        signing_off.approve(people["supervisor"], day.version)
    checkpoints.sign()
    verifying.verify()
