from decimal import Decimal
from typing import Any

from rest_framework import serializers

from journal.domain.time import from_us, iso
from recon.domain.numbers import plain


class ExactField(serializers.DecimalField):
    """A quantity, price or sum, written as a string with no exponent and no padding."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_digits=38, decimal_places=18, **options)

    def to_representation(self, value: Decimal | int | str) -> str:
        return plain(Decimal(value))


class MicrosecondsField(serializers.DateTimeField):
    """One of the engine's times, written in ISO 8601."""

    def to_representation(self, value: Any) -> str:
        return iso(from_us(value))
