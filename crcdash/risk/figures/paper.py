"""The sections on the paper's experiment."""

import numpy as np
import pandas as pd

from crcdash.reporting.tables import TextTable
from crcdash.risk.experiment import LOGISTIC, NETWORK, TRUE_RISKS, Experiment, outcome_of
from crcdash.risk.figures.experiment import decile_plots, input_space, residual_plot, seeds_plot
from crcdash.risk.figures.section import Section
from crcdash.wording import decimals, p_is, points

_COLUMNS = {"mean_risk": "mean", "sd_risk": "SD", "min_risk": "lowest", "max_risk": "highest"}


def reading(experiment: Experiment) -> str:
    found = outcome_of(experiment)
    is_network_worse = found["network_hl_c"] > found["logistic_hl_c"]
    favoured = "logistic regression" if is_network_worse else "the network"
    ending = "the paper's reversal" if found["is_reversal"] else "not the paper's reversal"
    return (
        f"With seed {experiment.seed}, the network is {points(found['network_error'])} from the "
        f"true risks on average and logistic regression {points(found['logistic_error'])}. "
        f"Hosmer–Lemeshow C favours {favoured}: {ending}."
    )


def experiment_sections(experiment: Experiment) -> list[Section]:
    found, (clusters, placed) = outcome_of(experiment), experiment.rediscovered
    tests = " and ".join(
        f"{decimals(found[f'{key}_hl_c'], 2)} ({p_is(found[f'{key}_p'])})"
        for key in ("logistic", "network")
    )
    tests = f"C is {tests}."
    largest = (points(np.abs(experiment.residuals(name)).max()) for name in (LOGISTIC, NETWORK))
    return [
        Section(
            "input-space",
            "Figure 1: four clusters of 100",
            f"Unaided, EM and BIC find {clusters} clusters, and put {placed} of the "
            f"{len(experiment.outcomes)} people with their own.",
            input_space(experiment),
            is_wide=True,
        ),
        Section(
            "table-1",
            "Table 1: estimates by cluster",
            "LR is logistic regression, and NN the neural network.",
            tables=[_table_1(experiment)],
            is_wide=True,
        ),
        Section("deciles", "Figure 2: by decile of risk", tests, decile_plots(experiment)),
        Section(
            "residuals",
            "Residuals against the true risks",
            f"The largest are {' and '.join(largest)}.",
            residual_plot(experiment),
        ),
    ]


def seeds_section(seeds: pd.DataFrame) -> Section:
    rejected = (seeds[["logistic_p", "network_p"]] < 0.05).sum()
    about = (
        f"The network is nearer the true risks with {seeds['network_is_nearer'].sum()} of "
        f"{len(seeds)} seeds. With {seeds['is_reversal'].sum()} it also has the worse C, as in the "
        f"paper. C rejects logistic regression with {rejected['logistic_p']} and the network with "
        f"{rejected['network_p']}."
    )
    return Section("seeds", f"Over seeds 1 to {len(seeds)}", about, seeds_plot(seeds), is_wide=True)


def _table_1(experiment: Experiment) -> TextTable:
    tables = {"LR": experiment.by_cluster(LOGISTIC), "NN": experiment.by_cluster(NETWORK)}
    columns = {
        f"{model} {title}": table[column]
        for column, title in _COLUMNS.items()
        for model, table in tables.items()
    }
    rows = [
        [str(at + 1), decimals(risk, 2), decimals(tables["LR"]["observed_rate"][at], 2)]
        + [decimals(values[at], 4) for values in columns.values()]
        for at, risk in enumerate(TRUE_RISKS)
    ]
    return TextTable(["Cluster", "True risk", "Events", *columns], rows)
