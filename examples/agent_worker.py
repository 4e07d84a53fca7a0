"""An outside agent. It looks for the missing pair of each unknown key under any symbol, and otherwise escalates.

    TIEOUT_TOKEN=... python examples/agent_worker.py http://127.0.0.1:8000

It ends when no exception awaits it, so run it from a loop or a timer.
"""

import os
import sys
from typing import Any

import requests


def answer(case: dict[str, Any], near: list[dict[str, Any]]) -> dict[str, Any]:
    def terms(fill: dict[str, Any]) -> tuple[str, ...]:
        return fill["side"], fill["qty"], fill["price"], fill["time"][:19]

    if case["class"] == "unknown-key" and len(case["fills"]) == 1:
        [stray] = case["fills"]
        unpaired = [fill for fill in near if fill["exception_id"] and fill["source_side"] != stray["source_side"]]
        twins = [fill for fill in unpaired if terms(fill) == terms(stray)]
        if len(twins) == 1:
            reason = f"The other side has the same trade in that second, in {twins[0]['symbol']}."
            return {"action": "suggest-match", "reason": reason, "fill_ids": [stray["id"], twins[0]["id"]]}
    return {"action": "escalate", "reason": "No single fill of the other side has its terms."}


def main(url: str) -> None:
    api, leases = requests.Session(), f"{url.rstrip('/')}/api/v1/agents/leases/"
    api.headers["Authorization"] = f"Bearer {os.environ['TIEOUT_TOKEN']}"
    while lease := api.post(leases).json()["lease"]:
        mine = f"{leases}{lease['id']}/"
        case = api.get(mine)
        near = api.get(f"{mine}look-up/", params={"what": "fills", "symbol": "*", "minutes": "1"})
        # Otherwise the exception has changed, or closed, since it was leased.
        if case.ok and near.ok:
            proposal = answer(case.json(), near.json()["rows"])
            sent = api.post(f"{mine}proposal/", json=proposal)
            print(lease["exception_id"], proposal["action"] if sent.ok else sent.json()["detail"])


if __name__ == "__main__":
    main(sys.argv[1])
