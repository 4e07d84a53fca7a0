"""Long orders of few sizes and prices, some so dense that they never pause for a window."""

from decimal import Decimal

from tests.books import fill, order

TICK = Decimal("0.01")


def stream(random, name, sources=("",), mishap=None, executions=None, dense=False, summarised=True):
    """The (kind, row) pairs of one order, the fills in order of time."""
    mishap = random.choice([0, 0, 0.01, 0.05]) if mishap is None else mishap
    gaps = [0.00002, 0.05, 0.1] if dense else random.choice([[0.00002, 0.05, 0.1], [0.00002, 0.1, 3], [0.1], [3]])
    now, price, trades = 5, Decimal("50.00"), []
    for _ in range(executions or random.choice([2, 4, 8, 20, 60])):
        now += random.choice(gaps) + random.random() / 1e5
        price += TICK * random.choice([-1, 0, 0, 1])
        trades.append((now, random.choice([100, 100, 200, 300, 37]), price))
    styles = [_by_execution] * 3 + [_by_run, _by_run, _by_price] * summarised
    rows = []
    for kind, source in [("firm", ""), *(("exchange", source) for source in sources)]:
        for number, line in enumerate(random.choice(styles)(random, trades)):
            qty = sum(qty for _, qty, _ in line)
            average = (sum(qty * price for _, qty, price in line) / qty).quantize(Decimal("1e-6"))
            price = line[0][2] if len({price for _, _, price in line}) == 1 else average
            at = line[-1][0] + random.uniform(-0.002, 0.002)
            figures = [(qty, price, at)]
            if random.random() < mishap:
                figures = random.choice([[], [(qty + 1, price, at)], [(qty, price + TICK, at)], [(qty, price, at + 9)]])
            exec_id = f"{name}{kind[0]}{number}"
            rows += [(kind, fill(exec_id, name, *each, source=source)) for each in figures]
    size = sum(qty for _, qty, _ in trades) - (150 if random.random() < 2 * mishap else 0)
    return [("orders", order(name, max(size, 1))), *sorted(rows, key=lambda row: row[1]["time"])]


def _by_execution(random, trades):
    return [[trade] for trade in trades]


def _by_run(random, trades):
    lines = []
    for trade in trades:
        if not lines or random.random() < 0.5:
            lines.append([])
        lines[-1].append(trade)
    return lines


def _by_price(random, trades):
    return [[trade for trade in trades if trade[2] == price] for price in sorted({trade[2] for trade in trades})]
