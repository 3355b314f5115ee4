"""Which cached simulations belong to a model as it now stands."""

import secrets
from dataclasses import dataclass
from typing import Literal

from crcdash.fingerprint import fingerprint
from crcdash.models.external.program import Program
from crcdash.models.external.running.cache import SimulationCache

Isolation = Literal["parallel", "alone", "in place"]
"""Side by side in mirrors of the model's folder; or one at a time, in a mirror or in the folder."""

_MAX_VERSIONS = 10


@dataclass(frozen=True)
class Version:
    """A model with one state of its files, and the simulation by which to know it again."""

    version_id: str
    values: list[float]
    seed: int
    outputs: dict[str, float]
    isolation: Isolation


class ModelVersions:
    def __init__(self, model: Program, cache: SimulationCache) -> None:
        names = [parameter.name for parameter in model.parameters]
        self._key, self._cache = fingerprint("versions", model.identity, names), cache

    @property
    def seconds(self) -> float | None:
        """What a simulation took when this model was last timed."""
        return self._note().get("seconds")

    def newest_first(self) -> list[Version]:
        return [Version(**fields) for fields in self._note().get("versions", [])]

    def add(
        self, values: list[float], seed: int, outputs: dict[str, float], isolation: Isolation
    ) -> Version:
        version = Version(secrets.token_hex(16), values, seed, outputs, isolation)
        self._keep([version, *self.newest_first()][:_MAX_VERSIONS])
        return version

    def discard(self, version: Version) -> None:
        self._keep([each for each in self.newest_first() if each.version_id != version.version_id])
        self._cache.delete(version.version_id)

    def set_seconds(self, seconds: float) -> None:
        self._cache.set_check(self._key, self._note() | {"seconds": seconds})

    def _note(self) -> dict:
        return self._cache.check_for(self._key) or {}

    def _keep(self, versions: list[Version]) -> None:
        self._cache.set_check(self._key, self._note() | {"versions": list(map(vars, versions))})
