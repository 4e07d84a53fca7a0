"""The endpoints for outside agents, as MCP tools. It holds an agent's token, and has no other way into Tieout."""

from typing import Any
from urllib.parse import urlencode

import requests
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agents.domain import look_ups
from agents.domain.briefs import INSTRUCTIONS

_SECONDS = 60


def build(url: str, token: str) -> MCPServer:
    server = MCPServer("tieout", instructions=f"Lease a case, read it, then propose.\n\n{INSTRUCTIONS}", log_level=None)

    def call(method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        address, headers = f"{url.rstrip('/')}/api/v1/agents/leases/{path}", {"Authorization": f"Bearer {token}"}
        try:
            response = requests.request(method, address, json=body, headers=headers, timeout=_SECONDS)
            answer = response.json()
        except requests.RequestException:
            raise ToolError(f"Tieout does not answer at {url}. Is `tieout up` running?") from None
        if not response.ok:
            raise ToolError(answer.get("detail") or str(answer))
        return dict(answer)

    @server.tool()
    def lease_case() -> dict[str, Any]:
        """Leases the next exception that awaits an outside agent. `lease` is null when there is none."""
        return call("POST", "")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def read_case(lease_id: int) -> dict[str, Any]:
        """The case file of a leased exception: class, causes, fills, candidates, precedents, and the actions open."""
        return call("GET", f"{lease_id}/")

    @server.tool(description=look_ups.DESCRIPTION, annotations=ToolAnnotations(read_only_hint=True))
    def look_up(lease_id: int, what: look_ups.What, symbol: str | None = None, minutes: int = 10) -> dict[str, Any]:
        asked = {"what": what, "minutes": minutes, **({"symbol": symbol} if symbol else {})}
        return call("GET", f"{lease_id}/look-up/?{urlencode(asked)}")

    @server.tool()
    def propose(
        lease_id: int,
        action: str,
        reason: str,
        fill_ids: list[int] | None = None,
        position: str | None = None,
        cash: str | None = None,
        alternatives: list[int] | None = None,
    ) -> dict[str, Any]:
        """Answers suggest-match, suggest-break or escalate, once for each lease. A break states position and cash."""
        cited = {"fill_ids": fill_ids or [], "alternatives": alternatives or []}
        body = {"action": action, "reason": reason, "position": position, "cash": cash, **cited}
        return call("POST", f"{lease_id}/proposal/", body)

    return server
