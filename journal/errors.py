"""The kinds of refusal that a caller may want to tell apart. Pages and the API give each its own status."""


class Refused(Exception):
    """A request that Tieout declines. The message is one line, for the user, and names the cause."""


class Forbidden(Refused):
    """This actor may not do this."""


class Conflict(Refused):
    """The thing changed after the actor saw it."""


class Missing(Refused):
    """There is no such thing."""


class TooLarge(Refused):
    """The input is past a stated limit."""


class Unavailable(Refused):
    """The store cannot be used just now. The same request may succeed later."""
