from dataclasses import dataclass, field

from recon.domain.conventions import Conventions
from recon.domain.instruments.directory import Directory


@dataclass(frozen=True)
class Reference:
    """What has been learnt from all the records, and bears on each of them."""

    directory: Directory = field(default_factory=lambda: Directory({}, ()))
    conventions: Conventions = field(default_factory=Conventions)
