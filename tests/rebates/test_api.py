import io
import json

from rebates import tasks
from rebates.models import Deal
from rebates.operations import checking
from tests.rebates.desk import DAY, amounts, deal, partner, programme, send
from workbench.rebates import api

API = "/api/v1/rebates"


def post(client, path, body, status=200):
    response = client.post(f"{API}/{path}/", json.dumps(body), content_type="application/json")
    assert response.status_code == status, response.content
    return response.json() if response.content else None


def results(client, path):
    return client.get(f"{API}/{path}").json()["results"]


def test_a_month_from_terms_to_an_approved_correction(cast):
    supervisor, feed = cast.supervisor.api, cast.feed_for("deals", "platform").api
    post(supervisor, "programmes", programme())
    post(supervisor, "partners", [partner()])
    post(feed, "deals", [deal("earlier", 94, -DAY), deal("B", 4, 1)])
    checking.catch_up()
    [north] = results(supervisor, "partners/")
    assert north["latest"]["progress"] == {"rate": "5", "next_rate": "7", "next_from_lots": "100", "lots_to_go": "2"}
    assert post(supervisor, "periods/close", {"programme": "standard", "period": "2026-03"})["payable"] == "490.00"

    post(feed, "deals", [deal("A", 7)])
    checking.catch_up()
    [changed] = results(supervisor, "statements/?state=awaiting-approval")
    url = f"statements/{changed['id']}"
    [check] = results(supervisor, f"{url}/checks/")
    [correction] = results(supervisor, f"{url}/postings/?check={check['id']}")
    assert (check["crossing_deal_id"], correction["deal_id"], correction["amount"]) == ("A", "B", "8")
    post(supervisor, f"{url}/decide", {"amount": "1", "approve": True, "reason": "Late."}, 409)
    post(supervisor, f"{url}/decide", {"amount": changed["unapproved"], "approve": True, "reason": "Late."})
    assert supervisor.get(f"{API}/{url}/").json()["adjustments"][0]["paid_in"] == "2026-04"
    assert [row["payable"] for row in results(supervisor, "periods/")] == ["43.00", "490.00"]
    lines = b"".join(cast.compliance.api.get(f"{API}/export/?period=2026-03&as=csv").streaming_content).splitlines()
    assert [line.split(b",")[5] for line in lines] == [b"amount", b"470", b"35", b"28"]
    assert supervisor.get(f"{API}/programmes/").json()[0]["programme"]["tiers"] == programme()["tiers"]


def test_a_correction_is_previewed_needs_a_reason_and_waits(cast, standard):
    send(deal("A", 1))
    supervisor, mended = cast.supervisor.api, json.dumps(programme([("0", "4")], effective_from="2026-03-01"))
    preview, bare, reasoned = (
        supervisor.post(f"{API}/programmes/?{query}", mended, content_type="application/json")
        for query in ("preview=true", "", "reason=A+slip")
    )
    assert "earns 4.00 USD in place of 5.00" in preview.json()["effect"][-1]
    assert (bare.status_code, reasoned.status_code, amounts()) == (409, 202, {"A": "5"})
    assert len(results(supervisor, "statements/?partner=NORTH&programme=Standard")) == 1


def test_the_message_to_the_workers_carries_the_deals_id_alone(cast, standard, monkeypatch):
    sent = []
    monkeypatch.setattr(tasks, "nudge", lambda task, *arguments: sent.append((task.name, *arguments)))
    post(cast.operator.api, "deals", [deal("A", 1)])
    assert sent == [("rebates.tasks.accrue", Deal.objects.get().id)]


def test_the_answer_says_what_became_of_each_row_and_numbers_are_exact(cast, standard):
    body = b'[{"deal_id": 7, "partner": "north", "lots": 0.100000000000000001, "time": "2026-03-02T10:00:00Z"}, {}]'
    answer = cast.operator.api.post(f"{API}/deals/", body, content_type="application/json").json()
    assert (answer["deals"], [row["line"] for row in answer["quarantined"]]) == (1, [2])
    assert post(cast.operator.api, "deals", [])["deals"] == 0
    checking.catch_up()
    assert amounts() == {"7": "0.500000000000000005"}


def test_held_rows_are_listed_and_decided(cast, standard):
    send(deal("A", 1), deal("A", 2), deal("B", 1, partner="south"))
    conflict, stranger = results(cast.operator.api, "held/")
    assert (conflict["deal"]["lots"], stranger["cause"]) == ("2", "unknown-partner")
    post(cast.supervisor.api, f"held/{stranger['id']}/accept", {"reason": "No."}, 404)
    post(cast.supervisor.api, f"held/{conflict['id']}/accept", {"reason": "Amended."}, 204)
    post(cast.supervisor.api, "held/dismiss", {"held_rows": [stranger["id"]], "reason": "Direct client."}, 204)
    checking.catch_up()
    history = cast.operator.api.get(f"{API}/deals/?deal_id=A").json()
    assert [each["state"] for each in history["arrivals"]] == ["replaced", "accrued"]
    assert sorted(each["amount"] for each in history["postings"]) == ["-5", "10", "5"]


def test_a_token_for_deals_cannot_send_fills_nor_one_for_fills_deals(cast):
    post(cast.feed.api, "deals", [deal("A", 1)], 403)
    response = cast.feed_for("deals", "platform").api.post("/api/v1/feed/fills/", "[]", content_type="application/json")
    assert response.status_code == 403


def test_a_body_past_the_limit_is_refused_and_nothing_is_stored(cast, monkeypatch):
    monkeypatch.setattr(api, "MAX_BODY_BYTES", 50)
    post(cast.operator.api, "deals", [deal("A", 1)], 413)
    assert not Deal.objects.exists()


def test_deals_that_are_sent_in_chunks_are_read_whole(cast):
    post(cast.supervisor.api, "programmes", programme())
    post(cast.supervisor.api, "partners", [partner()])
    chunked = {"wsgi.input": io.BytesIO(json.dumps([deal("A", 1)]).encode()), "wsgi.input_terminated": True}
    response = cast.feed_for("deals", "platform").api.generic("POST", f"{API}/deals/", **chunked)
    assert (response.status_code, Deal.objects.count()) == (200, 1)
