"""A small table that a study carries in one of its fields, and that the set-up page takes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from crcdash.io.tables import Upload

Contents = dict[str, Any]


class Attachment(ABC):
    """How to read and show one.

    Attributes:
        field: The study's field.
        title: Of its card.
        button: The label of the button that uploads it.
        when_absent: What holds without it, and what such a table needs.
        option: The label of a text field that is sent with each file, if it has one.
        takes_many_files: Whether several may be chosen at once.
    """

    field: str
    title: str
    button: str
    when_absent: str
    option = ""
    takes_many_files = False

    @abstractmethod
    def read(self, file: Upload, option: str) -> tuple[Contents, list[str]]:
        """Read one uploaded file.

        Args:
            file: Its name and bytes.
            option: What was typed in the text field, which may be nothing.

        Returns:
            What it holds, as JSON-like values for the field; and notes on how it was read.
        """

    @abstractmethod
    def summary(self, contents: Contents) -> tuple[str, Sequence[str], Sequence[Sequence[str]]]:
        """A sentence, and the headers and rows of a table, that show what was read."""

    def combined(self, before: Contents, uploaded: Sequence[Contents]) -> Contents:
        """The field's contents once these files have been uploaded together."""
        return uploaded[0]
