from collections.abc import Mapping
from typing import Any


def address_vouched_by_entra(claims: Mapping[str, Any]) -> str | None:
    """Microsoft Entra sends no `email_verified`, so its ID token is read for who stands behind the address.

    The firm's own directory does for its members. A guest's address is set by some other directory, and counts only
    if `xms_edov` says that its domain's owner has been verified.
    """
    tenant, issuer = claims.get("tid"), claims.get("iss", "")
    if "email_verified" in claims or not tenant or tenant not in issuer.split("/"):
        return None
    is_member = claims.get("idp", issuer) == issuer
    # A member with no mailbox has only a sign-in name, which is an address in one of the directory's domains.
    address = claims.get("email") or (claims.get("preferred_username") if is_member else None)
    is_vouched = str(claims.get("xms_edov", is_member)).lower() in ("true", "1")
    return address.lower() if address and is_vouched else None
