"""The one exception type that nearstone raises."""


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
