"""The one exception type that nearstone raises, and what its messages are made with."""

import reprlib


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


def refusal(message: str) -> Error:
    return Error("invalid_argument", message)


def shown(value: object) -> str:
    """A short `repr`, for messages."""
    try:
        return reprlib.repr(value[:100] if isinstance(value, bytes) else value)
    except ValueError:  # Python will not print an integer of thousands of digits.
        return f"a vast {type(value).__name__}"
