import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recon.domain.updating import updated

SCHEMA = {"id": pl.Int64, "book": pl.Int64, "qty": pl.Int128, "text": pl.String, "void": pl.Boolean, "day": pl.Date}


def rows_with(ids, chance):
    def some(*values):
        return [chance.choice([None, *values]) for _ in ids]

    columns = [ids, some(1, 2), some(10**30, 3), some("a", "longer than twelve bytes"), some(True, False), some(1, 2)]
    return pl.DataFrame(columns, SCHEMA, orient="col")


@pytest.mark.parametrize("include_nulls", [False, True])
def test_it_gives_what_an_update_of_the_whole_frame_gives(include_nulls):
    for chance in map(random.Random, range(60)):
        ids = chance.sample(range(30), chance.randrange(20))
        rows = pl.concat([rows_with(ids[:5], chance), rows_with(ids[5:], chance)], rechunk=False).sort("book")
        changes = rows_with(chance.sample(range(30), chance.randrange(12)), chance)
        as_given = rows.rows()
        expected = rows.update(changes, on="id", include_nulls=include_nulls)

        found = updated(rows, changes, include_nulls=include_nulls)

        assert_frame_equal(found, expected)
        assert_frame_equal(found.sort("book", maintain_order=True), expected.sort("book", maintain_order=True))
        assert rows.rows() == as_given
