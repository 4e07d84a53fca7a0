"""Pairs, in columns, what a statement by fill plainly shows, so that only the rest becomes Python objects.

It confirms only what `tying.tie_scope` would at its first step, and leaves a statement of averages alone.
"""

from collections.abc import Callable

import polars as pl

from recon.domain.statements.tying import BY_FILL_SHARE

_TWINS = ("scope", "qty", "price")


def plain_pairs(rows: pl.DataFrame, may_disagree: Callable[[pl.DataFrame, pl.DataFrame], pl.Series]) -> pl.DataFrame:
    """The `scope`, `id` and `their_id` of each pair. Twins are paired in the order in which they come.

    `may_disagree` takes the fills and their lines, row for row, and gives the `twins` whose other terms may differ.
    """
    rows = rows.with_columns(twins=pl.struct(_TWINS).hash())
    firm, lines = (rows.filter(pl.col("firm") == side) for side in (True, False))
    counts = rows.group_by("twins").agg(ours=pl.col("firm").sum(), both=pl.len())
    balanced = counts.filter(pl.col("ours") * 2 == pl.col("both"))["twins"].implode()
    firm, lines = (side.filter(pl.col("twins").is_in(balanced)) for side in (firm, lines))
    # Those with a shared exec id come first, and so meet each other.
    shared = firm.select("twins", "exec_id").join(lines.select("twins", "exec_id"), on=["twins", "exec_id"], how="semi")
    firm, lines = (_in_pairing_order(side, shared.unique()) for side in (firm, lines))
    pairs = firm.hstack(lines.rename(lambda column: f"their_{column}"))

    def larger(column: str) -> pl.Expr:
        return pl.max_horizontal(column, f"their_{column}")

    holds = pl.all_horizontal(
        *(pl.col(column) == pl.col(f"their_{column}") for column in _TWINS),
        (pl.col("currency") == pl.col("their_currency")).fill_null(True),
        (pl.col("valid_us") - pl.col("their_valid_us")).abs() <= larger("slack_us") + larger("resolution_us"),
    )
    doubtful = pl.concat([pairs.filter(~holds)["twins"], may_disagree(firm, lines)]).implode()
    pairs = pairs.select("scope", "id", "their_id", "twins").filter(~pl.col("twins").is_in(doubtful))
    larger_side = rows.group_by("scope", "firm").len().group_by("scope").agg(size=pl.col("len").max())
    by_fill = (
        pairs.group_by("scope")
        .len()
        .join(larger_side, on="scope")
        .filter(pl.col("len") > BY_FILL_SHARE * pl.col("size"))
    )
    return pairs.join(by_fill, on="scope", how="semi").drop("twins")


def _in_pairing_order(side: pl.DataFrame, shared: pl.DataFrame) -> pl.DataFrame:
    if shared.is_empty():
        return side.sort("twins", maintain_order=True)
    marked = side.join(shared.with_columns(by_id="exec_id"), on=["twins", "exec_id"], how="left", maintain_order="left")
    return marked.sort("twins", "by_id", nulls_last=True, maintain_order=True).drop("by_id")
