"""A life table on the set-up page."""

from collections.abc import Sequence

from crcdash.errors import InputError
from crcdash.io.tables import Upload
from crcdash.models.attachments import Attachment, Contents
from crcdash.models.colorectal.life_table import SeveralYearsError, read_part

_AGES_SHOWN = (0, 50, 70, 90)


class LifeTableAttachment(Attachment):
    field, title, button = "life_table", "Mortality", "Upload a life table"
    when_absent = (
        "Deaths from other causes follow a US life table. Yours needs every age from 0 to 99, with "
        "the columns male and female, or with qx or mx in a file for each sex."
    )
    option = "Year, if it has several"
    takes_many_files = True

    def read(self, file: Upload, option: str) -> tuple[Contents, list[str]]:
        try:
            part = read_part(file, option or None)
        except SeveralYearsError as error:
            raise error.with_remedy(" in the field for the year, and upload it again") from None
        return part.chances, part.notes

    def summary(self, contents: Contents) -> tuple[str, Sequence[str], Sequence[Sequence[str]]]:
        words = "Deaths from other causes follow your life table."
        headers = ["Chance of dying within a year", *(f"At {age}" for age in _AGES_SHOWN)]
        rows = [[sex.title(), *(f"{q[a]:.3g}" for a in _AGES_SHOWN)] for sex, q in contents.items()]
        return words if len(contents) > 1 else "Now upload the other sex's table.", headers, rows

    def combined(self, before: Contents, uploaded: Sequence[Contents]) -> Contents:
        """A file for one sex joins the other sex's, where that is all that there is so far."""
        new = {sex: chances for part in uploaded for sex, chances in part.items()}
        if len(new) < sum(map(len, uploaded)):
            raise InputError({"These files": "give one sex twice; upload one for each"})
        return before | new if len(before) == 1 else new
