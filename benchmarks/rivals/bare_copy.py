"""The floor: PostgreSQL reading the same fills into a table with only a primary key."""

import statistics
from pathlib import Path

from benchmarks.harness import scratch_home, timed
from tieout.simulation.rows import COLUMNS

TYPES = {"qty": "numeric", "price": "numeric", "fee": "numeric", "time": "timestamptz"}
REPEATS = 3


def bare_copy_seconds(folder: Path) -> float:
    names = COLUMNS["firm"]
    columns = ", ".join(f"{name} {TYPES.get(name, 'text')}" for name in names)
    times = []
    with scratch_home() as home, home.connect() as connection:
        for _ in range(REPEATS):
            connection.execute(f"CREATE TABLE bare (id bigserial PRIMARY KEY, {columns})")
            with timed() as timing:
                for side in ("firm", "exchange"):
                    statement = f"COPY bare ({', '.join(names)}) FROM STDIN (FORMAT csv, HEADER)"
                    with (folder / f"{side}.csv").open("rb") as file, connection.cursor().copy(statement) as copy:
                        while block := file.read(1 << 20):
                            copy.write(block)
            times.append(timing.seconds)
            connection.execute("DROP TABLE bare")
    return statistics.median(times)
