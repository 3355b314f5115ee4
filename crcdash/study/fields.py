"""The base of every part of a study: frozen, strict about names, and plain in its errors."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from crcdash.errors import InputError
from crcdash.io.numerals import parse_number


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def as_number(value: object) -> float:
    """A finite number, from a number or from typed text."""
    return parse_number("" if value is None else str(value))


def whole_number(least: int, most: int) -> BeforeValidator:
    """An annotation for an integer within limits."""

    def check(value: object) -> int:
        number = parse_number("" if value is None else str(value), ".")
        if not number.is_integer():
            raise ValueError(f"must be a whole number, not {number:g}")
        if not least <= number <= most:
            raise ValueError(f"must be from {least:,} to {most:,}")
        return int(number)

    return BeforeValidator(check)


Number = Annotated[float, BeforeValidator(as_number)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Seed = Annotated[int, whole_number(0, 2**32 - 1)]


def suggestion(name: str, known: Collection[str]) -> str:
    """The remedy for an unknown name."""
    close = get_close_matches(name, known, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn pydantic's errors into an `InputError`, by dotted field name."""
    try:
        yield
    except ValidationError as error:
        problems: dict[str, str] = {}
        for found in error.errors():
            place = [str(part) for part in found["loc"]]
            cause = found.get("ctx", {}).get("error")
            if isinstance(cause, InputError):
                problems |= {".".join([*place, at]): text for at, text in cause.problems.items()}
            else:
                message = _REWORDED.get(found["type"], str(cause or found["msg"]))
                problems[".".join(place) or "study"] = message.replace("Input should", "must")
        raise InputError(problems) from None


_REWORDED = {
    "extra_forbidden": "is not a known field; check its spelling",
    "missing": "is missing",
}
