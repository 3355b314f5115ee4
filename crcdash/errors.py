"""The errors that users are meant to see."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager


class InputError(ValueError):
    """Input that is refused before any work starts.

    `problems` maps each place (a field such as `bounds.onset_max`, or a file and row) to what is
    wrong there and how to put it right.
    """

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(dict(problems))
        self.problems = dict(problems)

    def __str__(self) -> str:
        return "\n".join(f"{place}: {problem}" for place, problem in self.problems.items())

    def within(self, source: object) -> "InputError":
        """The same problems, placed inside a file or a row."""
        return InputError({f"{source}, {place}": text for place, text in self.problems.items()})

    def with_remedy(self, ending: str) -> "InputError":
        """The same problems, each ending in how to put it right from one interface."""
        return InputError({place: text + ending for place, text in self.problems.items()})


@contextmanager
def placed_in(source: object) -> Iterator[None]:
    """Place any `InputError` inside a file or a row."""
    try:
        yield
    except InputError as error:
        raise error.within(source) from None


class InputWarning(UserWarning):
    """Says how input was read where that is not obvious, such as which columns were not used."""


class RunCancelledError(Exception):
    """The run was cancelled, or passed to another process, before it finished."""


class RunFailedError(Exception):
    """The run could not go on, for a reason that the message gives in the user's terms."""
