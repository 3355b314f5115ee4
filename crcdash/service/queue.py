"""Whose turn it is. Long and short runs wait apart, and within each lane people take turns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crcdash.compute.progress import Stage

LONG_SECONDS = 300
"""A run that is expected to take more processor time than this is long. It is a judgement of how
long somebody will wait behind another's run."""
RUNS_AT_ONCE = {False: 2, True: 1}
"""By whether they are long. They share the workers, so this is a judgement: more would start
sooner, and each would be slower."""


class Ticket(NamedTuple):
    id: str
    started_by: str
    is_long: bool
    is_running: bool


def places(tickets: Sequence[Ticket], served: Sequence[str] = ()) -> dict[str, int]:
    """Each waiting run's place in its lane, from 1.

    `tickets` are oldest first, and `served` names who started the latest runs, latest last.
    Everybody's first run comes before anybody's second, and whoever was served longest ago leads.
    """
    found: dict[str, int] = {}
    last_served = {name: turn for turn, name in enumerate(served)}
    for lane in RUNS_AT_ONCE:
        own = [ticket for ticket in tickets if ticket.is_long == lane]
        ahead = Counter(ticket.started_by for ticket in own if ticket.is_running)
        turns = []
        for age, ticket in enumerate(ticket for ticket in own if not ticket.is_running):
            person = ticket.started_by
            turns.append((ahead[person], last_served.get(person, -1), age, ticket.id))
            ahead[person] += 1
        found |= {turn[-1]: place for place, turn in enumerate(sorted(turns), start=1)}
    return found


def next_to_start(tickets: Sequence[Ticket], served: Sequence[str] = ()) -> str | None:
    running, order = Counter(t.is_long for t in tickets if t.is_running), places(tickets, served)
    with_room = [t.id for t in tickets if running[t.is_long] < RUNS_AT_ONCE[t.is_long]]
    return next((run_id for run_id in with_room if order.get(run_id) == 1), None)


def is_long_run(estimates: Mapping[Stage, float]) -> bool:
    """A model that has never been timed may be slow, so it counts as long."""
    return sum(estimates.values()) > LONG_SECONDS or estimates.get(Stage.TIMING) == 0
