"""Which of an outcome's labels is the event."""

import numpy as np

from crcdash.errors import InputError
from crcdash.io.tables import Table
from crcdash.risk.columns import Labels, label_key, labels_in
from crcdash.wording import listed

_YES = {1.0, "yes", "y", "true", "t", "event", "positive", "pos", "+"}
_NO = {0.0, "no", "n", "false", "f", "no event", "non-event", "none", "negative", "neg", "-"}


def is_plain(labels: Labels) -> bool:
    """Dead and alive are not: a model may predict either."""
    return all(label_key(name) in _YES | _NO for name in labels.names)


def read_outcome(table: Table, header: str, event: object) -> tuple[np.ndarray, str]:
    """1 for an event, 0 for none and -1 where it is missing; then the event's label."""
    labels, place = labels_in(table, header), f"{table.source}, column {header}"
    keys = [label_key(name, table.decimal_mark) for name in labels.names]
    wanted = None if event is None else label_key(event, table.decimal_mark)
    if not keys:
        raise InputError({place: "is empty; choose the column that holds the outcome"})
    if is_plain(labels) and (wanted is None or wanted in _YES | _NO):
        events = _NO if wanted in _NO else _YES
    elif len(keys) > 2:
        raise _too_many(table, header, labels)
    elif wanted not in keys and (wanted is None or len(keys) == 2):
        choices = " or ".join(repr(name[:40]) for name in labels.names)
        unknown = "" if event is None else f"has no {str(event)[:40]!r}; it "
        raise InputError({place: f"{unknown}holds {choices}; say which is the event (--event)"})
    else:
        events = {wanted} if wanted is not None else set()
    named = [name for name, key in zip(labels.names, keys, strict=True) if key in events]
    recoded = np.array([*(key in events for key in keys), -1], dtype=np.int8)
    return recoded[labels.codes], " or ".join(named) or str("1" if event is None else event)


def _too_many(table: Table, header: str, labels: Labels) -> InputError:
    counts = np.bincount(labels.codes[labels.codes >= 0])
    first, second, third = np.argsort(-counts, kind="stable")[:3]
    usual = listed([repr(labels.names[code][:40]) for code in sorted((first, second))])
    problem = (
        f"{labels.names[third][:40]!r} is a third outcome beside {usual} ({len(counts):,} in all); "
        "keep two labels, and leave unknown outcomes empty"
    )
    return table.error(table.cells.index[(labels.codes == third).argmax()], header, problem)
