"""What a reader must know about the data before trusting the figures."""

from collections.abc import Iterator

from crcdash.risk.check import ModelCheck
from crcdash.risk.cohort import OUTSIDE, Cohort
from crcdash.wording import counted, is_or_are, listed

ENOUGH_EVENTS = 100
"""The usual rule of thumb for validating a model: 100 events and 100 non-events."""


def cautions_about(model: ModelCheck) -> list[str]:
    return [*cautions_about_rows(model.check.cohort), *_about_risks(model)]


def cautions_about_rows(cohort: Cohort) -> Iterator[str]:
    total, word = len(cohort.kept), cohort.table.row_word
    yield from cohort.table.notes
    for each in cohort.left_out:
        lines = ", ".join(map(str, each.first_lines))
        more = ", …" if each.rows > len(each.first_lines) else ""
        yield (
            f"{each.rows:,} of {counted(total, 'row')} {is_or_are(each.rows)} left out, as "
            f"{each.reason} ({word}{'s' if each.rows > 1 else ''} {lines}{more})."
        )
    shares = [name for name in cohort.risks if name not in cohort.percent]
    if any(each.reason == f"{name} {OUTSIDE}" for each in cohort.left_out for name in shares):
        yield "If the risks are percentages, say so: they are being read as shares of 1."
    if cohort.choices.percent is True and shares:
        yield (
            f"{listed(cohort.percent)} {is_or_are(len(cohort.percent))} read as percentages, and "
            f"{listed(shares)} as shares of 1."
        )
    columns = {each.name: each for each in (*cohort.features, cohort.group) if each}
    gaps = [f"{name} ({n:,})" for name, each in columns.items() if (n := int(each.missing.sum()))]
    if gaps:
        yield (
            f"Values are missing or unreadable in {listed(gaps)}. Those people are kept, and are "
            "also checked as a subgroup of their own."
        )
    for name, reason in cohort.unused_features.items():
        yield f"The column {name or '(no name)'} is not used as a feature: it {reason}."


def _about_risks(model: ModelCheck) -> Iterator[str]:
    found, choices = model.statistics, model.check.cohort.choices
    people = found.people
    if certain := found.certain_risks:
        wrong = int((abs(people.outcomes - people.risks) == 1).sum())
        yield (
            f"{counted(certain, 'risk')} {is_or_are(certain)} exactly 0 or 1, and left out of "
            f"the logit fits only. The outcome contradicts {wrong or 'none'} of them."
        )
    if model.name in model.check.cohort.percent and people.risks[-1] <= 0.01:
        yield "Read as percentages, no risk is above 1%. Check that they are not shares of 1."
    if found.c_statistic.high < 0.5:
        yield "Higher risks go with fewer events. Check which outcome the model predicts."
    if min(people.events, len(people) - people.events) < ENOUGH_EVENTS:
        yield (
            f"With {counted(people.events, 'event')} and "
            f"{counted(len(people) - people.events, 'non-event')}, the figures are rough: a "
            f"validation usually needs {ENOUGH_EVENTS} of each."
        )
    if choices.setting == "development":
        yield (
            "The model was fitted to these people, which flatters it: a logistic regression then "
            "has a mean error of 0 and a slope of 1 by construction."
        )
