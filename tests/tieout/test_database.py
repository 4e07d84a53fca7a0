import pytest
from django.contrib.auth.models import Group
from django.db import connection, transaction


@pytest.mark.django_db
def test_the_private_cluster_is_utf8_with_byte_order_and_no_network():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_encoding_to_char(encoding), datcollate, current_setting('listen_addresses')"
            " FROM pg_database WHERE datname = current_database()"
        )
        assert cursor.fetchone() == ("UTF8", "C", "")


def test_a_named_database_is_used_and_no_private_one_is_made(tieout, database_url, tmp_path):
    Group.objects.create(name="seen from outside")
    program = "from django.contrib.auth.models import Group; print(Group.objects.latest('id').name)"
    env = {"TIEOUT_DATABASE_URL": database_url, "TIEOUT_HOME": str(tmp_path / "unused")}
    assert tieout("shell", "-v0", "-c", program, env=env).stdout == "seen from outside\n"
    assert not (tmp_path / "unused").exists()


def test_writers_read_what_is_committed_whatever_the_servers_default(transactional_db):
    with connection.cursor() as cursor:
        cursor.execute("SET default_transaction_isolation = 'repeatable read'")
        with transaction.atomic():
            cursor.execute("SHOW transaction_isolation")
            assert cursor.fetchone() == ("read committed",)
