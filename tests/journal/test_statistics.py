from django.db import connection

from journal import sql, statistics
from recon.models import Work
from tests.commands import eventually


def dead_rows():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_force_next_flush()")
    return sql.value("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'recon_work'")


def churn(count):
    Work.objects.bulk_create(Work(venue="XNYS", first_us=0, last_us=0) for _ in range(count))
    Work.objects.all().delete()


def test_a_busy_table_is_vacuumed_once_it_has_many_dead_rows(transactional_db, monkeypatch):
    monkeypatch.setattr(statistics, "_MOST_DEAD_ROWS", 30)
    churn(20)
    eventually(lambda: dead_rows() == 20)
    statistics.vacuum([Work])
    assert dead_rows() == 20
    churn(20)
    eventually(lambda: dead_rows() == 40)
    statistics.vacuum([Work])
    assert dead_rows() == 0
