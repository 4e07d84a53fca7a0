"""The manual is true of the product."""

import re
import shlex
import tomllib
import urllib.request
from pathlib import Path

from recon.domain.settings import Settings, parse

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOTTER = "Order ID,Exec ID,Ticker,B/S,Quantity,Price,Trade Time\nA-1,T-1,VOD,B,100,71.5,2026-06-03 09:15:02.120\n"
STATEMENT = "ClOrdID;Symbol;Side;LastQty;LastPx;Time\nA-1;VOD;Buy;100;71.50;2026-06-03 09:15:02\n"


def test_the_readmes_commands_run_as_shown(tieout, tmp_path):
    (tmp_path / "blotter.csv").write_text(BLOTTER)
    (tmp_path / "executions.csv").write_text(STATEMENT)
    *one_shot, serve = map(shlex.split, re.findall(r"^\$ tieout (.*)$", PAGES[0].read_text(), re.MULTILINE))
    for arguments in one_shot[1:]:  # The first is tested with its output, in tests/recon/statements.
        result = tieout(*arguments, cwd=tmp_path, input="")
        assert result.returncode == 0, (arguments, result.stdout, result.stderr)
    assert [row["state"] for row in tieout.export("fills") if row["client_order_id"] == "A-1"] == ["matched"] * 2

    service = tieout.start(*serve, "--port", "0")
    try:
        address = next(found[0] for line in service.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        with urllib.request.urlopen(address, timeout=120) as page:
            assert b'type="password"' in page.read()
    finally:
        service.terminate()
        service.communicate(timeout=120)


def test_every_command_is_in_the_manual(tieout):
    commands = set(re.findall(r"^  (\w+) ", tieout("--help").stdout, re.MULTILINE))
    assert commands == set(re.findall(r"`tieout ([a-z]+)`", (ROOT / "docs/commands.md").read_text()))


def test_every_guarantee_names_a_test_that_exists():
    tests = {name for path in ROOT.glob("tests/**/*.py") for name in re.findall(r"def (test_\w+)", path.read_text())}
    guarantees = re.split(r"^\d+\. ", (ROOT / "docs/guarantees.md").read_text(), flags=re.MULTILINE)[1:]
    assert guarantees
    for guarantee in guarantees:
        named = set(re.findall(r"`(test_\w+)`", guarantee))
        assert named and named <= tests, guarantee


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in slugs, (page.name, path, anchor)


def test_the_example_settings_are_accepted():
    (example,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/settings.md").read_text(), re.DOTALL)
    settings = parse(tomllib.loads(example), Settings, "the example")
    assert settings.source("XLON", "exchange", "broker").reading.columns == {"qty": "Shares"}
