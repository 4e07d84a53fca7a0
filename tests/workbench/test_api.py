import random

import pytest
from django.test import RequestFactory
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from access.models import Token
from workbench.kit.paging import page_of


def test_the_schema_is_valid_and_describes_every_endpoint(db, capsys):
    GENERATOR_STATS.reset()
    validate_schema(SchemaGenerator().get_schema(public=True))
    assert not GENERATOR_STATS, capsys.readouterr().err


@pytest.mark.parametrize("ordering", [("name", "id"), ("-name", "venue", "-id"), ("-created_at", "id")])
def test_paging_gives_each_row_once_in_both_directions_however_many_tie(db, ordering):
    choose = random.Random(3).choice
    Token.objects.bulk_create(
        Token(name=choose("ab"), venue=choose("xyz"), digest=str(number), machine_role="agent") for number in range(47)
    )
    rows = Token.objects.order_by(*ordering)

    def walk(url, direction):
        while url:
            page = page_of(RequestFactory().get(url), rows, size=5)
            yield url, page.rows
            url = getattr(page, direction)

    forwards = list(walk("/", "next_url"))
    backwards = list(walk(forwards[-1][0], "previous_url"))
    assert [row for _, page in forwards for row in page] == list(rows)
    assert [row for _, page in reversed(backwards) for row in page] == list(rows)


@pytest.mark.parametrize("query", ["cursor=nonsense", "cursor=W2ZhbHNlLCBbIngiXV0=", "cursor=NQ==", "limit=%00"])
def test_a_damaged_query_is_a_clear_refusal(cast, query):
    response = cast.operator.api.get(f"/api/v1/tokens/?{query}")
    assert (response.status_code, list(response.json())) == (400, ["detail"])
