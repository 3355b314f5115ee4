"""A run's methods, as a paragraph that could go in a paper."""

from crcdash.calibration.run import Run
from crcdash.optimize.survival import MAX_FOR_CROWDING
from crcdash.reporting.posterior_verdict import posterior_verdict
from crcdash.reporting.verdict import verdict_of
from crcdash.study.criteria import MISFIT_NAMES
from crcdash.study.settings import KERNEL_LABELS
from crcdash.wording import counted, listed


def methods_paragraph(run: Run) -> str:
    sizes, generations = run.study.settings, run.replications["generations"]
    forms = dict.fromkeys(
        f"{KERNEL_LABELS[form.kernel]} kernel with a {form.basis} basis"
        for form in run.surrogate_forms.itertuples()
    )
    tuned = (
        f", chosen in {sizes.tuning_trials} trials of Bayesian optimisation"
        if sizes.tuning_trials
        else ""
    )
    added = int((run.sets.loc[run.sets["source"] == "added", "origin"] == "").sum())
    grouped = "target" if len(run.objectives) == run.objectives.fitted.sum() else "group"
    sentences = [
        _what_was_calibrated(run),
        f"One Gaussian process for each target ({'; '.join(forms)}{tuned}) was trained "
        f"{designs_in_words(run)}.",
        f"NSGA-{'III' if len(run.objectives) > MAX_FOR_CROWDING else 'II'} minimised each "
        f"{grouped}'s {listed([MISFIT_NAMES[c] for c in run.study.criteria])} on "
        f"these surrogates, with a population of {sizes.population:,}, in {sizes.replications} "
        f"replications for each criterion (search seed {run.study.seed}). They ran for "
        f"{generations.mean():.0f} generations on average, of at most {sizes.generations}.",
        f"Before the search, {added:,} simulations were added in rounds near the targets."
        if added
        else "",
        "Sets from the fronts and the design were then corrected by Newton steps on the "
        + ("simulator." if run.verification.engine == "exact" else "surrogates."),
        verdict_of(run).method,
        f"{len(run.fits):,} distinct sets were kept as fits.",
        f"{run.posterior_label}: {posterior_verdict(run, run.sampling).method}"
        if run.sampling
        else "",
        "The software was "
        + listed([f"{name} {number}" for name, number in run.provenance["versions"].items()])
        + ".",
    ]
    return " ".join(filter(None, sentences))


def _what_was_calibrated(run: Run) -> str:
    fitted = [output for output in run.outputs if output.group]
    to = counted(len(fitted), "target")
    if run.model.quantity and len(fitted) <= 6:
        values = listed([f"{o.label.lower()} {o.target:g}{o.unit}" for o in fitted])
        to = f"{run.model.measured_by(run.study.used_targets)} ({values})"
    return (
        f"We calibrated {len(run.free_parameters)} of the {len(run.parameters)} parameters of "
        f"{run.model.cite(run.study)} to {to}, following Sai et al. (2019)."
    )


def designs_in_words(run: Run) -> str:
    training, test, sizes = run.count("training"), run.count("test"), run.study.settings
    if run.verification.engine == "tables":
        return f"on {training:,} parameter sets from the tables and tested on {test:,} others"
    size = f", each simulated with {sizes.size_in_words}" if sizes.size_in_words else ""
    return (
        f"on a Latin hypercube of {training:,} parameter sets and tested on another of "
        f"{test:,}{size} (design seed {sizes.design_seed})"
    )
