"""The ways in that read files: `ingest` and `follow`."""

from escalation.operations import settling
from intake.operations.following import Follower
from intake.queries import health
from journal import originals
from journal.models import Batch
from recon.models import Book, ChildFill
from tests import books
from tests.books import as_csv, fill
from tests.commands import Tieout, eventually

ORDER = "55=ACME|54=1|60=20260603-14:30:00.000"


def fix(body, sender="XNYS", target="FIRM"):
    return f"8=FIX.4.4|9=0|{body.replace('|', f'|49={sender}|56={target}|', 1)}|10=000|\n"


def trade(exec_id, client_order_id="A"):
    return fix(f"35=8|150=F|17={exec_id}|11={client_order_id}|37=V1|32=10|31=10.00|{ORDER}")


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def exec_ids():
    return list(ChildFill.objects.order_by("id").values_list("exec_id", flat=True))


def catch_up(path, kind):
    follower = Follower(path, kind, None, None)
    while follower.step():
        pass
    follower.close()


def test_ingest_stores_with_grace_and_says_that_no_worker_is_running(tieout, tmp_path):
    (tmp_path / "firm.csv").write_text(as_csv("firm", [fill("F1", "A", "100", "10.00", 1)]))
    result = tieout("ingest", "--firm", tmp_path / "firm.csv")
    assert (result.returncode, result.stderr) == (0, "")
    assert "No worker is running" in result.stdout
    assert [row["state"] for row in tieout.export("fills")] == ["waiting"]


def test_follow_stores_each_fill_once_through_a_kill_a_torn_line_and_a_rotation(database_url, tmp_path):
    log, tieout = tmp_path / "drop.log", Tieout(tmp_path / "home", {"TIEOUT_DATABASE_URL": database_url})
    append(log, trade("E1") + trade("E2")[:60])
    follower = tieout.start("follow", log)
    try:
        eventually(lambda: exec_ids() == ["E1"])
        follower.kill()
        follower.communicate()
        append(log, trade("E2")[60:])
        log.rename(tmp_path / "drop.log.1")
        append(log, trade("E3"))
        follower = tieout.start("follow", log)
        eventually(lambda: "E3" in exec_ids())
    finally:
        follower.terminate()
    assert follower.communicate()[1] == ""
    assert exec_ids() == ["E1", "E2", "E3"]


def test_a_replace_that_was_pending_at_a_restart_is_remembered(db, tmp_path):
    log = tmp_path / "session.log"
    append(log, fix(f"35=D|11=A|38=5|{ORDER}", "FIRM", "XNYS") + fix(f"35=G|11=B|41=A|38=10|{ORDER}", "FIRM", "XNYS"))
    catch_up(log, "firm")
    append(log, fix(f"35=8|150=5|17=R|11=B|37=V1|{ORDER}") + trade("E1", "B"))
    catch_up(log, "firm")
    settling.settle()
    assert list(Book.objects.values_list("client_order_id", "states")) == [("A", "w")]
    assert books.exceptions() == []


def test_a_heartbeat_is_a_sign_of_life_and_a_logon_secret_is_never_stored(db, tmp_path):
    log = tmp_path / "drop.log"
    append(log, fix("35=A|554=hunter2") + trade("E1"))
    catch_up(log, "exchange")
    [before] = health.overview().feeds
    append(log, fix("35=0|34=3"))
    catch_up(log, "exchange")
    assert health.overview().feeds[0].heard_at > before.heard_at
    assert b"hunter2" not in b"".join(originals.read(Batch.objects.get().id))
