import pytest
from django.core.management import call_command

from tests.released import books


@pytest.fixture
def unmigrated(transactional_db):
    books.restore()


@pytest.fixture
def released(unmigrated):
    call_command("migrate", verbosity=0)
