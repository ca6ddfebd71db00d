"""The one exception type that nearstone raises, and what its messages are made with."""

import reprlib
from collections.abc import Iterator
from typing import Any, TypeVar

Part = TypeVar("Part", bound=tuple[Any, ...])


class Error(Exception):
    """Programs branch on `code`; the message names the place, the cause and a remedy.

    `row` is the row of the input at fault, counting from 0, or None.
    """

    __module__ = "nearstone"

    def __init__(self, code: str, message: str, row: int | None = None) -> None:
        super().__init__(code, message, row)  # All of them, so that it survives pickling.
        self.code = code
        self.row = row

    def __str__(self) -> str:
        return str(self.args[1])


class RowError(Exception):
    """A refused row, on its way to the code that knows how many rows came before its piece."""

    def __init__(self, cause: str, place: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = place


def counting_rows(parts: Iterator[Part], field: int) -> Iterator[Part]:
    """Gives a RowError its row in the whole input. Each part has a row for each in its `field`."""
    earlier_rows = 0
    try:
        for part in parts:
            yield part
            earlier_rows += len(part[field])
    except RowError as error:
        row = earlier_rows + error.place
        raise Error("invalid_value", f"row {row} (counting from 0): {error.cause}", row) from None


def refusal(message: str) -> Error:
    return Error("invalid_argument", message)


def shown(value: object) -> str:
    """A short `repr`, for messages."""
    try:
        return reprlib.repr(value[:100] if isinstance(value, bytes) else value)
    except ValueError:  # Python will not print an integer of thousands of digits.
        return f"a vast {type(value).__name__}"
