"""How fast each bulk format is read into the ledger's columns, with no database."""

from argparse import ArgumentParser
from pathlib import Path

import polars as pl

from benchmarks.harness import scratch_folder, timed
from readers.contract import Kind
from readers.files import read
from readers.options import ReadOptions

FILLS_PER_ORDER = 5
REPORT = (
    "8=FIX.4.4|9=220|35=8|34={}|49=XNYS|52={}|56=DESK|1=MAIN|6={}|11={}|14=100|15=USD|17={}|31={}|32={}|37=V{}|38=5000"
    "|39=1|40=2|54=1|55={}|59=0|60={}|150=F|151=0|10=000|"
)


def fills(count: int) -> pl.DataFrame:
    number = pl.int_range(count)
    return pl.select(
        venue=pl.lit("XNYS"),
        exec_id=pl.format("E{}", number),
        client_order_id=pl.format("C{}", number // FILLS_PER_ORDER),
        symbol=pl.format("S{}", number // FILLS_PER_ORDER % 500),
        side=pl.lit("buy"),
        qty=number % 900 + 1,
        price=(number % 9973 + 100) / 4,
        time=(1_772_445_600_000_000 + number * 20_011).cast(pl.Datetime("us", "UTC")),
        currency=pl.lit("USD"),
    )


def write_files(day: pl.DataFrame, folder: Path) -> None:
    day.write_csv(folder / "plain.csv", datetime_format="%Y-%m-%dT%H:%M:%S%.6fZ")
    day.write_csv(folder / "quoted.csv", datetime_format="%Y-%m-%dT%H:%M:%S%.6fZ", quote_style="always")
    day.write_csv(folder / "german.csv", datetime_format="%d.%m.%Y %H:%M:%S", separator=";", decimal_comma=True)
    day.write_parquet(folder / "typed.parquet")
    day.write_ndjson(folder / "lines.jsonl")
    time, order = pl.col("time").dt.to_string("%Y%m%d-%H:%M:%S%.3f"), "client_order_id"
    tags: list[pl.Expr | str] = [
        pl.int_range(pl.len()),
        time,
        "price",
        order,
        "exec_id",
        "price",
        "qty",
        order,
        "symbol",
        time,
    ]
    log = day.select(pl.format(REPORT.replace("|", "\x01"), *tags))
    log.write_csv(folder / "fix.log", include_header=False, quote_style="never")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--fills", type=int, default=1_000_000)
    count = parser.parse_args().fills
    print("| File | Read as | Seconds | Rows a second |\n|---|---|--:|--:|")
    with scratch_folder() as folder:
        write_files(fills(count), folder)
        cases: list[tuple[Path, Kind]] = [(path, "exchange") for path in sorted(folder.iterdir())]
        for path, kind in [*cases, (folder / "fix.log", "firm")]:
            with path.open("rb") as stream, timed() as timing:
                reading = read(stream, path.name, kind, ReadOptions(timezone="UTC"))
                rows = sum(chunk.fills.height for chunk in reading.chunks())
            if rows != count:
                raise SystemExit(f"{path.name} gave {rows} fills of {count}")
            print(f"| {path.name} | {kind} | {timing.seconds:.2f} | {rows / timing.seconds:,.0f} |")


if __name__ == "__main__":
    main()
