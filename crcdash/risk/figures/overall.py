"""The sections on calibration in the large and by predicted risk."""

from collections import defaultdict

from crcdash.risk.check import ModelCheck
from crcdash.risk.figures.by_features import subgroup_section
from crcdash.risk.figures.curves import calibration_plot
from crcdash.risk.figures.section import Section
from crcdash.risk.figures.text_tables import LABELS, risk_groups_table, statistics_table
from crcdash.risk.hosmer_lemeshow import RiskGroups, Setting
from crcdash.risk.summary import reasons_of
from crcdash.wording import counted, decimals, is_or_are, p_is


def overall_sections(model: ModelCheck) -> list[Section]:
    found, setting = model.statistics, model.check.setting
    sections = [
        Section(
            "calibration",
            "Observed against predicted",
            "Above the dotted line, risks are too low. Bars are 95% intervals.",
            calibration_plot(found),
        ),
        Section(
            "statistics",
            "Statistics",
            "A positive mean error or intercept means that risks are too low.",
            tables=[statistics_table(found, setting)],
            notes=absences(model),
        ),
        _test("hl_c", "by deciles", found.hl_c, setting),
        _test("hl_h", "by fixed ranges", found.hl_h, setting),
    ]
    if (levels := model.subgroups.get("level")) is not None:
        about = (
            "Each risk that many people share. Wider groups can pool levels whose errors cancel."
        )
        sections.append(subgroup_section("levels", "By level of risk", about, levels))
    return sections


def absences(model: ModelCheck) -> list[str]:
    """Why each figure that is absent could not be computed."""
    by_reason = defaultdict(list)
    for key, reason in reasons_of(model.statistics, model.check.setting).items():
        name = next(name for name in LABELS if key.startswith(name))
        part = key.removeprefix(name).replace("_", ", ")
        by_reason[reason].append(LABELS[name].partition(",")[0] + part)
    return [f"Not computed, as {why}: {'; '.join(names)}." for why, names in by_reason.items()]


def small_counts(groups: RiskGroups) -> list[str]:
    if not (small := groups.cells_below(5)):
        return []
    tiny = groups.cells_below(1)
    below = f"below 5, and {tiny} below 1" if tiny else "below 5"
    return [
        f"† {small} of the {2 * len(groups)} expected counts of events and non-events "
        f"{is_or_are(small)} {below}, so the p-value is {'unreliable' if tiny else 'approximate'}."
    ]


def _test(name: str, how: str, groups: RiskGroups, setting: Setting) -> Section:
    about = (
        f"χ² = {decimals(groups.statistic, 2)} on {groups.degrees_of_freedom(setting)} df "
        f"({counted(len(groups), 'group')}, {setting} data), {p_is(groups.p(setting))}."
    )
    tables = [risk_groups_table(groups)]
    return Section(name, f"{LABELS[name]}, {how}", about, None, tables, small_counts(groups))
