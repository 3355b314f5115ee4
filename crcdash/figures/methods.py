"""A run's methods, as a paragraph that could go in a paper."""

from crcdash.runs.run import Run
from crcdash.runs.verdict import verdict_of
from crcdash.study.settings import KERNEL_LABELS
from crcdash.wording import listed

_CRITERIA = {"sse": "squared error", "poisson": "Poisson deviance"}


def methods_paragraph(run: Run) -> str:
    sizes, generations = run.study.settings, run.replications["generations"]
    targets = [f"{o.label.lower()} {o.target:g}{o.unit}" for o in run.outputs]
    people = {target.people for target in run.study.targets or ()}
    forms = dict.fromkeys(
        f"{KERNEL_LABELS[form.kernel]} kernel with a {form.basis} basis"
        for form in run.surrogate_forms.itertuples()
    )
    tuned = (
        f", chosen in {sizes.tuning_trials} trials of Bayesian optimisation"
        if sizes.tuning_trials
        else ""
    )
    added = int((run.sets["source"] == "added").sum())
    sentences = [
        f"We calibrated {len(run.free_parameters)} of the {len(run.parameters)} parameters of a "
        "colorectal adenoma-carcinoma microsimulation, adapted from CMOST (Prakash et al. 2017), "
        "to the prevalence of "
        f"{listed(targets)}{f' in {people.pop()}' if len(people) == 1 else ''}, following Sai et "
        "al. (2019).",
        f"One Gaussian process for each target ({'; '.join(forms)}{tuned}) was trained on a Latin "
        f"hypercube of {sizes.training_sets:,} parameter sets and tested on another of "
        f"{sizes.test_sets:,}, each simulated with {sizes.cohort:,} people (design seed "
        f"{sizes.design_seed}).",
        f"NSGA-II minimised each target's {listed([_CRITERIA[c] for c in run.study.criteria])} on "
        f"these surrogates, with a population of {sizes.population:,}, in {sizes.replications} "
        f"replications for each criterion (search seed {run.study.seed}). They ran for "
        f"{generations.mean():.0f} generations on average, of at most {sizes.generations}.",
        f"Before the last search, {added} simulations were added by active learning."
        if added
        else "",
        "Sets from the fronts and the design were then corrected by Newton steps on the simulator.",
        verdict_of(run).method,
        f"{len(run.fits):,} distinct sets were kept as fits.",
        "The software was "
        + listed([f"{name} {number}" for name, number in run.provenance["versions"].items()])
        + ".",
    ]
    return " ".join(filter(None, sentences))
