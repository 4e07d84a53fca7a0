import pytest


@pytest.fixture(autouse=True)
def _books_of_its_own(request):
    if "tieout" not in request.fixturenames and "transactional_db" not in request.fixturenames:
        request.getfixturevalue("db")
