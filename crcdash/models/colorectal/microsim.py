"""The microsimulation: people and their adenomas are sampled, from event to event.

People are taken in blocks. All of a block's adenomas advance together, one candidate event a pass,
which keeps the loops free of unpredictable branches. Candidates come at a rate that bounds the true
one and are then accepted or not (thinning), so the distribution is that of stepping each quarter.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crcdash.arrays import Floats, Ints
from crcdash.compute import stopping
from crcdash.models.colorectal.factors import FIRST_ADVANCED_STAGE, STAGES
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.rates import STATES, Rates, adenoma_risk, rates_for
from crcdash.models.colorectal.sampling import Guide, guide_table, locate, skip_ahead, uniform_pair
from crcdash.vectormath import compiled, inlined, log_single

Singles = NDArray[np.float32]
Indices = NDArray[np.uint32]
Words = NDArray[np.uint64]

# Sized so that a block stays in the processor's cache.
_PEOPLE_PER_BLOCK = 512
_ADENOMAS_PER_BLOCK = 2048
_SETS_PER_BATCH = 64
_GAPS_PER_REFILL = 256

_ONE = np.float32(1)
# Any bound suits thinning; below this one, log(1 - bound) would lose precision in float32.
_LOWEST_BOUND = np.float32(1 / 64)

# Columns of the table by year and stage. A "bound" holds for that year and all later ones.
_UP, _FAST, _DOWN, _KEEP_AFTER_UP, _CANCER_AFTER_UP, _UP_BOUND, _FAST_BOUND = range(7)


_BITS_OF_BYTE = (np.arange(256)[:, None] >> np.arange(8)) & 1
_BITS_FROM = np.packbits(np.triu(np.ones((128, 128), bool)), axis=1, bitorder="little").view("<u8")


class _Tables(NamedTuple):
    """One parameter set's rates, arranged for sampling."""

    fates: Singles
    onset: Floats
    """(quarters + 1,): expected adenomas before each quarter, for each unit of personal risk."""
    onset_guide: Guide
    death: Floats
    """(years + 1,): the chance of death by the end of each year; the last entry is 1."""
    death_guide: Guide
    direct: Floats
    """(quarters + 1,): the chance of a direct cancer before each quarter."""
    risk_guide: Guide
    counted_from: Words
    """(years + 1, 2): a bit for each counted year from this year on."""


class _People(NamedTuple):
    risk: Singles
    death_year: Indices
    horizon: Indices
    """The quarter of the first cancer so far, or else the first one of the year of death."""
    lesion_years: Words
    """(people, 2, 2): a bit for each counted year with an early and with an advanced adenoma."""


class _Adenomas(NamedTuple):
    owner: Indices
    stage: Indices
    since: Indices
    """The year from which the stage has not been recorded."""
    quarter: Indices
    """The next quarter to live through; after `_draw_candidates`, that of the candidate event."""
    site: Singles
    chance: Singles
    """A bound on the chance of an event a quarter; after `_draw_candidates`, a draw below it."""
    risks: Singles
    """(2 * adenomas,): early, then advanced. Indexing by phase avoids a branch."""


def simulate_counts(
    sets: Floats,
    streams: Words,
    cohort: int,
    sex: str,
    first_age: int,
    last_age: int,
    life_table: LifeTable | None = None,
) -> Ints:
    """People present in each state after each age-year: (sets, years, 4).

    A set's result depends only on its own entry of `streams`.
    """
    counts = np.zeros((len(sets), last_age - first_age + 1, len(STATES)), dtype=np.int64)
    for start in range(0, len(sets), _SETS_PER_BATCH):
        batch = slice(start, start + _SETS_PER_BATCH)
        rates = rates_for(sets[batch], sex, last_age, life_table)
        for row, (stream, result) in enumerate(zip(streams[batch], counts[batch], strict=True)):
            stopping.check()
            _simulate_set(rates, row, stream, cohort, result)
    return counts


def _simulate_set(rates: Rates, row: int, stream: np.uint64, cohort: int, counts: Ints) -> None:
    first_age = len(rates.survival) - len(counts)
    tables = _tables(rates, row, first_age)
    # Room for one more person of the highest risk, by more than 12 standard deviations.
    most = rates.personal_risks[-1] * tables.onset[-1]
    room = _ADENOMAS_PER_BLOCK + int(most + 12 * math.sqrt(most)) + 64
    adenomas, people = _empty_adenomas(room), _empty_people()
    patterns = np.zeros((2, math.ceil(len(counts) / 8), 256), np.int64)
    changes = np.zeros((2, len(rates.survival) + 1), np.int64)
    _simulate(rates, row, tables, people, adenomas, stream, cohort, first_age, patterns, changes)

    early, advanced = (patterns @ _BITS_OF_BYTE).reshape(2, -1)[:, : len(counts)]
    present, cancers = changes.cumsum(axis=1)[:, first_age:-1]
    counts[:] = np.column_stack([present - early - advanced - cancers, early, advanced, cancers])


def _empty_adenomas(room: int) -> _Adenomas:
    owner, stage, since, quarter = np.empty((4, room), np.uint32)
    site, chance = np.empty((2, room), np.float32)
    return _Adenomas(owner, stage, since, quarter, site, chance, np.empty(2 * room, np.float32))


def _empty_people() -> _People:
    death_year, horizon = np.empty((2, _PEOPLE_PER_BLOCK), np.uint32)
    lesion_years = np.zeros((_PEOPLE_PER_BLOCK, 2, 2), np.uint64)
    return _People(np.empty(_PEOPLE_PER_BLOCK, np.float32), death_year, horizon, lesion_years)


def _tables(rates: Rates, row: int, first_age: int) -> _Tables:
    years = len(rates.survival)
    # A spare year and stage let finished adenomas be looked up without a branch.
    fates = np.zeros((years + 1, 8, 8))
    by_stage = fates[:years, : len(STAGES)]
    by_stage[..., _UP] = rates.progression[row].T
    by_stage[..., _FAST] = rates.fast_cancer[row].T
    by_stage[..., _DOWN] = rates.regression[row]
    by_stage[:, :-1, _KEEP_AFTER_UP] = 1 - rates.regression[row, 1:]
    by_stage[:, -1, _CANCER_AFTER_UP] = 1
    fates[::-1, :, [_UP_BOUND, _FAST_BOUND]] = np.maximum.accumulate(fates[::-1, :, [_UP, _FAST]])
    onset = np.cumsum(np.append(0, rates.onset[row].repeat(4)))
    death = np.append(1 - rates.survival, 1)
    return _Tables(
        fates=fates.astype(np.float32),
        onset=onset,
        onset_guide=guide_table(onset),
        death=death,
        death_guide=guide_table(death),
        direct=1 - np.cumprod(np.append(1, 1 - rates.direct_cancer[row].repeat(4))),
        risk_guide=guide_table(rates.risk_percentiles),
        counted_from=_BITS_FROM[np.maximum(np.arange(years + 1) - first_age, 0)],
    )


@compiled
def _simulate(
    rates: Rates,
    row: int,
    tables: _Tables,
    people: _People,
    adenomas: _Adenomas,
    stream: np.uint64,
    cohort: int,
    first_age: int,
    patterns: Ints,
    changes: Ints,
) -> None:
    while cohort > 0:
        stream, cohort, block = _draw_people(rates, tables, people, stream, cohort, first_age)
        done = np.int64(0)  # a literal 0 would compile `_draw_onsets` twice
        while done < block:
            stream, done, alive = _draw_onsets(tables, people, adenomas, stream, done, block)
            stream = _draw_traits(rates, row, adenomas, stream, alive)
            _bound_newborn(tables, adenomas, alive)
            while alive > 0:
                stream = _draw_candidates(adenomas, stream, alive)
                alive = _apply_candidates(tables, people, adenomas, alive)
        stream = _tally(rates, tables, people, stream, block, patterns, changes)


@compiled
def _draw_people(
    rates: Rates, tables: _Tables, people: _People, stream: np.uint64, cohort: int, first_age: int
) -> tuple[np.uint64, int, int]:
    """Draw a block, keeping those who live to be counted. Gives the people left and kept."""
    drawn = min(cohort, _PEOPLE_PER_BLOCK)
    percentiles, risks = rates.risk_percentiles, rates.personal_risks
    kept = np.uint64(0)
    for person in range(drawn):
        for_death, for_direct = uniform_pair(stream, 2 * person)
        year = locate(tables.death, tables.death_guide, for_death)
        horizon = 4 * np.int64(year)
        if for_direct < tables.direct[horizon]:
            horizon = np.int64(0)
            while tables.direct[horizon + 1] <= for_direct:
                horizon += 1
        percentile, _ = uniform_pair(stream, 2 * person + 1)
        knot = np.int64(locate(percentiles, tables.risk_guide, percentile))
        along = (percentile - percentiles[knot - 1]) / (percentiles[knot] - percentiles[knot - 1])
        people.risk[kept] = risks[knot - 1] + along * (risks[knot] - risks[knot - 1])
        people.death_year[kept] = year
        people.horizon[kept] = horizon
        kept += np.uint64(np.int64(year) > first_age)
    return skip_ahead(stream, 2 * drawn), cohort - drawn, int(np.int64(kept))


@compiled
def _draw_onsets(
    tables: _Tables, people: _People, adenomas: _Adenomas, stream: np.uint64, done: int, block: int
) -> tuple[np.uint64, int, int]:
    """Fill the pool with the next people's adenomas. Gives the people done and adenomas born."""
    gaps = np.empty(_GAPS_PER_REFILL, np.float32)
    born, used = 0, _GAPS_PER_REFILL
    while done < block and born < _ADENOMAS_PER_BLOCK:
        clock, end = 0.0, tables.onset[people.horizon[done]]
        spacing = 1 / people.risk[done]
        while born < len(adenomas.owner):
            if used == _GAPS_PER_REFILL:
                for i in range(_GAPS_PER_REFILL // 2):
                    first, second = uniform_pair(stream, i)
                    gaps[i] = -log_single(first)
                    gaps[i + _GAPS_PER_REFILL // 2] = -log_single(second)
                stream, used = skip_ahead(stream, _GAPS_PER_REFILL // 2), 0
            clock += gaps[np.uint64(used)] * spacing
            used += 1
            if not clock < end:
                break
            adenomas.owner[np.uint64(born)] = done
            adenomas.quarter[np.uint64(born)] = locate(tables.onset, tables.onset_guide, clock) - 1
            born += 1
        done += 1
    return stream, done, born


@compiled
def _draw_traits(
    rates: Rates, row: int, adenomas: _Adenomas, stream: np.uint64, born: int
) -> np.uint64:
    scale, slope = rates.risk_scale[row], rates.risk_slope[row]
    early, advanced = (scale[0], slope[0]), (scale[1], slope[1])
    for i in range(born):
        for_site, percentile = uniform_pair(stream, i)
        site = rates.rectal_factor if for_site < rates.rectal_share else 1.0
        adenomas.site[i] = site
        adenomas.risks[2 * i] = site * adenoma_risk(early, percentile)
        adenomas.risks[2 * i + 1] = site * adenoma_risk(advanced, percentile)
    return skip_ahead(stream, born)


@inlined
def _bound(fates: Singles, year: int, stage: int, risk: np.float32, site: np.float32) -> np.float32:
    up, fast = fates[year, stage, _UP_BOUND], fates[year, stage, _FAST_BOUND]
    return up * risk + fast * site + fates[year, stage, _DOWN]


@compiled
def _bound_newborn(tables: _Tables, adenomas: _Adenomas, born: int) -> None:
    for i in range(born):
        year = np.uint32(adenomas.quarter[i] >> 2)
        adenomas.stage[i] = 0
        adenomas.since[i] = year
        adenomas.chance[i] = _bound(tables.fates, year, 0, adenomas.risks[2 * i], adenomas.site[i])


@compiled
def _draw_candidates(adenomas: _Adenomas, stream: np.uint64, alive: int) -> np.uint64:
    """Move each adenoma, by a geometric wait, to its next candidate event."""
    quarter, chance = adenomas.quarter, adenomas.chance
    for i in range(alive):
        for_wait, for_event = uniform_pair(stream, i)
        bound = _at_most(_at_least(chance[i], _LOWEST_BOUND), _ONE)
        wait = log_single(for_wait) / log_single(_at_least(_ONE - bound, np.float32(1e-30)))
        quarter[i] += np.int32(wait)
        chance[i] = for_event * bound
    return skip_ahead(stream, alive)


@inlined
def _at_most(value: np.float32, limit: np.float32) -> np.float32:
    return value if value < limit else limit


@inlined
def _at_least(value: np.float32, limit: np.float32) -> np.float32:
    return value if value > limit else limit


@compiled
def _apply_candidates(tables: _Tables, people: _People, adenomas: _Adenomas, alive: int) -> int:
    """Record the years up to each candidate, apply it, and close the gaps. Gives those left."""
    owners, stages, sinces, quarters, sites, chances, risks = adenomas
    fates = tables.fates
    counted_from = tables.counted_from
    horizons, lesion_years = people.horizon, people.lesion_years
    both_risks = risks.view(np.uint64)
    kept = np.uint64(0)
    for i in range(alive):
        owner, stage, since, site = owners[i], stages[i], sinces[i], sites[i]
        draw, horizon = chances[i], horizons[owner]
        quarter = min(quarters[i], horizon)
        year = np.uint32(quarter >> 2)

        phase = np.uint32(stage // FIRST_ADVANCED_STAGE)
        for word in range(2):
            years = counted_from[since, word] & ~counted_from[year, word]
            lesion_years[owner, phase, word] |= years

        risk = risks[np.uint32(2 * i + phase)]
        up = _at_most(fates[year, stage, _UP] * risk, _ONE)
        fast = (_ONE - up) * _at_most(fates[year, stage, _FAST] * site, _ONE)
        # The draw's range is laid out as: cancer, down, up and kept, up and back, nothing.
        cancer_end = fast + up * fates[year, stage, _CANCER_AFTER_UP]
        down_end = cancer_end + (_ONE - up - fast) * fates[year, stage, _DOWN]
        up_end = down_end + up * fates[year, stage, _KEEP_AFTER_UP]
        if draw < cancer_end:
            horizons[owner] = quarter
            continue
        moved = np.int64(stage) + np.int64(draw < up_end) - 2 * np.int64(draw < down_end)
        stage = np.uint32(moved & 7)

        risk = risks[np.uint32(2 * i + stage // FIRST_ADVANCED_STAGE)]
        owners[kept], stages[kept], sinces[kept], quarters[kept] = owner, stage, year, quarter + 1
        sites[kept] = site
        both_risks[kept] = both_risks[i]
        chances[kept] = _bound(fates, year, stage, risk, site)
        kept += np.uint64((moved >= 0) & (quarter < horizon))
    return int(np.int64(kept))


@compiled
def _tally(
    rates: Rates,
    tables: _Tables,
    people: _People,
    stream: np.uint64,
    block: int,
    patterns: Ints,
    changes: Ints,
) -> np.uint64:
    """Count a block, and clear it.

    `patterns` counts each eight-year pattern of early and of advanced adenoma as the worst lesion.
    `changes` holds the change by year in the number present and the number with cancer.
    """
    log_staying = math.log(1 - rates.leaving)
    changes[0, 0] += block
    for person in range(block):
        horizon, gone = np.int64(people.horizon[person]), np.int64(people.death_year[person])
        if horizon < 4 * gone:
            for_stay, _ = uniform_pair(stream, person)
            gone = min(gone, (horizon + 1 + int(log_single(for_stay) / log_staying)) >> 2)
            changes[1, horizon >> 2] += 1
            changes[1, gone] -= 1
        changes[0, gone] -= 1
        for word in range((patterns.shape[1] + 7) // 8):
            cancer_free = ~tables.counted_from[horizon >> 2, word]
            advanced = people.lesion_years[person, 1, word] & cancer_free
            early = people.lesion_years[person, 0, word] & cancer_free & ~advanced
            for byte in range(8 * word, min(8 * word + 8, patterns.shape[1])):
                patterns[0, np.uint64(byte), early & np.uint64(255)] += 1
                patterns[1, np.uint64(byte), advanced & np.uint64(255)] += 1
                early, advanced = early >> np.uint64(8), advanced >> np.uint64(8)
    people.lesion_years.fill(0)
    return skip_ahead(stream, block)
