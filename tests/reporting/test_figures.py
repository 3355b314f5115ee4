import numpy as np
import pytest
from scipy.stats import spearmanr

import crcdash
from crcdash.reporting.figures import front as front_figures
from crcdash.reporting.figures.style import plain
from tests.studies import small_study


def named(figure, name):
    return [trace for trace in figure.data if trace.name == name]


def test_front_points_are_placed_by_the_values_that_their_trace_names(result):
    figure, front = result.plot_front("sse"), result.fronts["sse"]
    for name, kind in (
        ("SSE, predicted", "predicted"),
        ("SSE, simulated", "simulated"),
    ):
        [trace] = named(figure, name)
        np.testing.assert_allclose(trace.z, (front[f"{kind}_crc"] - 1.46) ** 2, atol=1e-15)
        assert trace.customdata[:, 0].tolist() == front.index.tolist()
        np.testing.assert_allclose(trace.customdata[:, 3], front["predicted_crc"], atol=1e-6)
        np.testing.assert_allclose(trace.customdata[:, 6], front["simulated_crc"], atol=1e-6)
    assert figure.layout.scene.zaxis.type == "log"
    assert not named(result.plot_front(values="predicted"), "SSE, simulated")


def test_the_frontier_comes_from_every_point_however_few_are_drawn(result, monkeypatch):
    monkeypatch.setattr(front_figures, "MAX_DRAWN", 20)
    figure = result.plot_projections("poisson", "predicted", result.fronts["poisson"])
    lines = named(figure, "Frontier, predicted")
    assert len(lines) == 3
    assert len(named(figure, "Poisson, predicted")[0].x) == 20
    assert lines[0].x[0] == result.fronts["poisson"]["objective_early_adenoma"].min()
    assert (np.diff(lines[0].y) < 0).all()


def test_histograms_hold_every_set_and_name_fixed_parameters(result):
    figure = result.plot_histograms("front")
    assert len(named(figure, "SSE")) == len(named(figure, "Poisson")) == 18
    assert all(sum(trace.y) / 2 == pytest.approx(100) for trace in named(figure, "SSE"))
    assert "Fixed at 0.07" in [note.text for note in figure.layout.annotations]


def test_bands_follow_the_formulas_of_the_model(result):
    f = result.fronts["sse"]
    onset = named(result.plot_risk_factors("front"), "SSE, median")[0]
    at_60 = f.onset_max / (1 + np.exp(-(f.onset_slope * 60 - f.onset_offset)))
    assert onset.y[onset.x == 60] == pytest.approx(at_60.median())
    by_stage = named(result.plot_effective_progression("front"), "SSE, median")[0]
    by_age = f.advanced_age_height * np.exp(
        -((f.advanced_age_slope * 65 - f.advanced_age_offset) ** 2)
    )
    chance = f.progression_5 * f.advanced_risk_scale * np.exp(f.advanced_risk_slope / 2) * by_age
    assert by_stage.y[4] == pytest.approx(chance.median())


def test_summaries_default_to_the_verified_fits(result):
    assert len(named(result.plot_histograms(), "Verified fits")) == 18
    assert len(named(result.plot_risk_factors(), "Verified fits, median")) == 6
    assert all(
        sum(t.y) / 2 == pytest.approx(100) for t in named(result.plot_fits(), "Verified fits")
    )


def test_convergence_and_comparison_draw_the_runs_tables(result):
    first = result.convergence.query("criterion == 'sse' and replication == 1")
    np.testing.assert_allclose(result.plot_convergence().data[0].y, first["hypervolume"], atol=1e-6)
    [within] = named(result.plot_comparison(), "Between replications of one criterion")
    assert (within.x[:2], len(within.x)) == (("All", "θ1"), 19)
    assert within.y.tolist() == result.comparison["within"].tolist()


def test_the_surrogate_check_puts_simulated_across_and_predicted_up(result):
    trace = named(result.plot_surrogate_check(), "Test sets")[2]
    test = result.sets[result.sets["source"] == "test"]
    np.testing.assert_allclose(
        [trace.x, trace.y], [test.simulated_crc, test.predicted_crc], atol=1e-5
    )


@pytest.mark.parametrize("count", [1, 2, 4])
def test_any_number_of_targets_can_be_drawn(count):
    targets = [{"name": "crc", "value": 1, "age_from": 55 + i} for i in range(count)]
    result = crcdash.calibrate(small_study(targets=targets))
    assert result.plot_front().data[0].type == ("scatter3d" if count > 2 else "scatter")
    assert named(result.plot_projections(), "SSE, simulated")
    assert len(named(result.plot_surrogate_check(), "Test sets")) == count
    assert len(result.plot_parallel().layout.xaxis.ticktext) == 19 + count


def test_some_rows_are_drawn_against_the_rest_in_grey(result):
    rows = result.fits.nsmallest(8, "onset_slope")
    scatter = result.plot_pair("onset_slope", "onset_offset", rows)
    assert [len(trace.x) for trace in scatter.data] == [30, 8]
    assert sorted(scatter.data[1].x) == rows["onset_slope"].tolist()
    for figure in (
        result.plot_histograms(rows),
        result.plot_prevalence(rows),
        result.plot_fits(rows),
    ):
        assert named(figure, "All sets")
    with pytest.raises(crcdash.InputError, match="with their ids"):
        result.plot_cancer(rows.reset_index())


def test_correlations_are_spearmans(result):
    free = result.fits[[parameter.name for parameter in result.free_parameters]]
    np.testing.assert_allclose(
        result.plot_correlations().data[0].z, spearmanr(free).statistic, atol=1e-3
    )


def test_prevalence_bands_have_the_targets_drawn_in(result):
    drawn = [(tuple(trace.x), trace.y[0]) for trace in named(result.plot_prevalence(), "Target")]
    assert drawn == [((55, 80), value) for value in result.targets]
    assert sum(trace.type == "box" for trace in result.plot_cancer("all").data) == 12


def test_a_saved_figure_has_no_upload_button(result):
    assert '"showSendToCloud": false' in result.plot_front().to_html(include_plotlyjs=False)


def test_markup_stays_text():
    assert plain("<b>%{x}&") == "&lt;b&gt;%\u200b{x}&amp;"
