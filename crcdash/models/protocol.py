"""What crcdash asks of a model. Nothing outside a model's own folder needs to know more."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.models import checks
from crcdash.models.attachments import Attachment
from crcdash.models.simulator import ExactSimulator, ModelInstance
from crcdash.models.views import View
from crcdash.study.fields import suggestion
from crcdash.study.parameters import Parameter
from crcdash.study.prior_bounds import with_bounds_of_priors, within_priors
from crcdash.study.registry import load_model
from crcdash.study.study import NamedModelStudy, Study
from crcdash.study.targets import Target

EarlierBatches = Callable[[Sequence[str]], Sequence[Any]]
"""Gives the batches that earlier runs asked for, of a model with these parameters."""


@dataclass(frozen=True)
class ModelOutput:
    """Something that a model gives, which a target may name."""

    label: str
    unit: str = ""


@dataclass(frozen=True)
class Survey:
    """Targets that could still be measured, for ranking by what each would add."""

    size: int
    targets: tuple[Target, ...]
    standard_errors: Callable[[Floats], Floats]
    """From the targets' values (sets, targets), the error with which each would be measured."""


@dataclass(frozen=True)
class FrontNote:
    """What a study's front means. It may offer one of the model's examples, under a label."""

    text: str
    example: str = ""
    label: str = ""


class Model(ABC):
    """A kind of model. It holds no state, and opens no file until `prepare`.

    A subclass gives `title`, `parameters`, `outputs` and `instance`. The rest has defaults.

    Attributes:
        title: What sentences call it, such as "the measles model".
        parameters: In the order in which its simulator takes them.
        outputs: By the name that targets use.
        quantity: What its outputs measure, if they are all of one kind.
        study_type: Its subclass of `Study`, which adds any settings, tables and target strata.
        views: Figures of its own, which the page, the report and Python all show.
        attachments: Tables of its own that the set-up page takes.
        survey: What could be measured next. It needs an exact engine.
        outputs_are_rates: Whether residuals are best taken as ratios.
        min_difference: In words, how far apart its instance's `traits` keep any two fits.
    """

    title: str
    parameters: tuple[Parameter, ...] = ()
    outputs: ClassVar[Mapping[str, ModelOutput]] = {}
    quantity = ""
    study_type: type[Study] = NamedModelStudy
    views: tuple[View, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    survey: Survey | None = None
    outputs_are_rates = False
    min_difference = "2% of a parameter's range"

    @abstractmethod
    def instance(self, study: Any, parameters: tuple[Parameter, ...]) -> ModelInstance:
        """The model, set up to give one value for each of a study's used targets.

        Args:
            study: A checked study, of this model's `study_type`.
            parameters: The columns of the sets that it will be given. Optional parameters that
                the study leaves at their defaults are not among them.

        Returns:
            A `Simulator`, or an `ExactSimulator` if it can also give its expectation.
        """

    @property
    def default_targets(self) -> tuple[Target, ...]:
        """The targets of a study that gives none."""
        return ()

    @property
    def examples(self) -> Mapping[str, Study]:
        """By a short key, the studies that the set-up page offers."""
        return {}

    def prepare(self, study: Study, earlier_batches: EarlierBatches) -> tuple[Study, ModelInstance]:
        """Check a study against this model.

        Returns:
            The study with every bound and target filled in, and the model set up for it.

        Raises:
            InputError: Names each field at fault.
        """
        study = with_bounds_of_priors(study, [parameter.name for parameter in self.parameters])
        study = within_priors(study, {p.name: p.usual_bound for p in self.parameters})
        if not (targets := study.targets or self.default_targets):
            raise InputError({"targets": "are missing; this model needs a table of them"})
        study = study.changed(targets=targets)
        parameters = tuple(
            p
            for p in self.parameters
            if not p.is_optional or study.bounds.get(p.name, p.default) != p.default
        )
        checks.refuse(
            self.target_problems(study)
            | checks.unknown_bounds(study, self.parameters)
            | checks.nothing_free(study, parameters)
            | self.study_problems(study)
        )
        study = checks.completed(study, parameters)
        instance = self.instance(study, parameters)
        if not isinstance(instance, ExactSimulator):
            study = study.changed(settings=dict(study.settings) | {"engine": "micro"})
        return study, instance

    def target_problems(self, study: Study) -> dict[str, str]:
        """What is wrong with a study's targets, by place, such as `targets.deaths`."""
        targets = study.used_targets
        found = {f"targets.{t.key}": self.target_problem(t, targets) for t in targets}
        return checks.target_problems(study) | {at: text for at, text in found.items() if text}

    def target_problem(self, target: Any, targets: Sequence[Any]) -> str | None:
        """Why the model could not give this target, which is one of `targets`; or None."""
        if target.name not in self.outputs:
            return f"is not an output of the model; {suggestion(target.name, self.outputs)}"
        return None

    def study_problems(self, study: Any) -> dict[str, str]:
        """What else is wrong with a study, by place, such as `bounds.rate`."""
        return {}

    def label_of(self, target: Target) -> str:
        """What pages and figures call a target."""
        label = self.outputs[target.name].label if target.name in self.outputs else target.name
        return label if target.key == target.name else f"{label}, {target.stratum}"

    def unit_of(self, target: Target) -> str:
        """What follows a target's value, such as "%"."""
        return self.outputs[target.name].unit if target.name in self.outputs else ""

    def measured_by(self, targets: Sequence[Target]) -> str:
        """Its `quantity`, with the targets' stratum if they share one."""
        strata = {target.stratum for target in targets}
        stratum = strata.pop() if len(strata) == 1 else ""
        return f"{self.quantity} in {stratum}" if self.quantity and stratum else self.quantity

    def describe(self, study: Any) -> str:
        """A few words that say which model a study uses."""
        return self.title

    def cite(self, study: Any) -> str:
        """The same, as the methods of a paper would put it."""
        return self.describe(study)

    def explain_front(self, study: Study) -> FrontNote | None:
        """What is known beforehand about this study's front, if anything."""
        return None

    def accepts(self, parameters: Sequence[Parameter], sets: Floats) -> bool:
        """Whether the sets of an imported run may safely be handed to this model's code."""
        return True

    def warm_up(self, exact_only: bool = False) -> None:  # noqa: B027
        """Compile or load whatever the first simulation would otherwise wait for."""


def model_of(study: Study) -> Model:
    """The model that a study names."""
    return load_model(study.model_name)
