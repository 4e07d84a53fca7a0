from datetime import UTC, datetime

from escalation.models import Case
from journal.queries import now
from tieout.demo import story
from workbench.review.queues import Desk


def test_the_demo_leaves_something_in_every_queue(db, tmp_path):
    demo = story.Demo(datetime.now(UTC), tmp_path, seed=1, fills=10_000)
    for step in story.STEPS[: story.STEPS.index(story.propose_a_setting)]:
        step(demo)
    counts = Desk(demo.people["operator"], now()).counts(Case.objects.all())
    # The broker has a day in which to answer.
    assert [queue for queue, count in counts.items() if not count] == ["to-chase"]
