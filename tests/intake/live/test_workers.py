from intake.operations import matching
from recon.operations import folding
from tests import books
from tests.books import fill, order
from tests.racing import at_once
from tieout.celery import SCHEDULE, app


def in_another_process(action):
    return at_once(action)[0]


def test_a_fill_that_lands_while_its_key_is_being_folded_is_not_missed(transactional_db, monkeypatch):
    refold, folded = folding.refold, []

    def land_and_wake_a_second_worker():
        books.store(exchange=[fill("E", "A", "100", "10.00", 1)], live=True)
        matching.take_turn()

    def refold_while_a_fill_lands(around, grace):
        folded.append(around.events.fills.height)
        if len(folded) == 1:
            in_another_process(land_and_wake_a_second_worker)
            assert len(folded) == 1, "Two workers were on one key."
        return refold(around, grace)

    monkeypatch.setattr(folding, "refold", refold_while_a_fill_lands)
    monkeypatch.setattr(matching, "TURN_SECONDS", 600)
    books.store(orders=[order("A", "100")], firm=[fill("F", "A", "100", "10.00", 1)], live=True)
    matching.take_turn()
    assert folded == [1, 2]
    assert books.states() == {"F": "matched", "E": "matched"}


def test_every_scheduled_task_exists_and_matching_has_its_queue_to_itself():
    app.loader.import_default_modules()
    assert set(SCHEDULE) <= set(app.tasks)
    queues = {task: app.amqp.router.route({}, task)["queue"].name for task in SCHEDULE}
    assert [task for task, queue in queues.items() if queue == "matching"] == ["intake.tasks.live.match"]
    assert queues["agents.tasks.answer"] == "agents"
