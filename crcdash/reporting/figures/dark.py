"""Any figure, recoloured for a dark page."""

from typing import Any

from crcdash.reporting.figures import style

_SWAPS = {
    style.PAPER: "#1D232C",
    style.WASH: "#252C37",
    style.RULE: "#343D4A",
    style.AXIS: "#566172",
    style.BACKDROP: "#66707E",
    style.MUTED: "#A9B3C1",
    style.INK: "#E8ECF2",
    style.GROUP_COLOURS["sse"]: "#3FA5E8",
    style.GROUP_COLOURS["poisson"]: "#F5842F",
    style.GROUP_COLOURS["fits"]: "#1FC496",
    style.RUN_COLOURS[0]: "#9A8CF0",
}
_SWAPS |= {
    style.tint(light): style.tint(dark, towards=_SWAPS[style.PAPER])
    for light, dark in _SWAPS.items()
}


def darkened(spec: Any) -> Any:
    if isinstance(spec, dict):
        return {key: darkened(value) for key, value in spec.items()}
    if isinstance(spec, list):
        return [darkened(value) for value in spec]
    return _SWAPS.get(spec, spec) if isinstance(spec, str) else spec
