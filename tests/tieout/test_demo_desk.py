from datetime import UTC, datetime

from escalation.models import Case
from journal.queries import now
from tieout.demo import story
from workbench.review.queues import Desk


def test_the_demo_leaves_something_in_every_queue(db, tmp_path):
    demo = story.Demo(datetime.now(UTC), tmp_path, seed=1)
    for step in story.STEPS[: story.STEPS.index(story.work_the_queues) + 1]:
        step(demo)
    counts = Desk(demo.people["operator"], now()).counts(Case.objects.all())
    assert [queue for queue, count in counts.items() if not count] == []
