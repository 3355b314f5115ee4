"""The kinds of control that the set-up page is made of."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from crcdash.web.widgets import aria, labelled, option_list


def text(kind: str, name: str, value: object, **look: Any) -> dmc.TextInput:
    shown = f"{value:.12g}" if isinstance(value, float) else str(value)
    return dmc.TextInput(
        id={"type": kind, "name": name}, value=shown, size="xs", debounce=True, **look
    )


def choice(name: str, label: str, options: Mapping[Any, str], value: str) -> html.Div:
    control = dmc.SegmentedControl(
        id={"type": "choice", "name": name},
        data=option_list(options),
        value=value,
        size="xs",
        fullWidth=True,
        **aria(label=label),
    )
    return labelled(label, control)


def kept(name: str, data: Any) -> dcc.Store:
    return dcc.Store(id={"type": "kept", "name": name}, data=data)


def upload_button(label: str, kind: str, query: str = "", many: bool = False) -> list[Any]:
    """`assets/upload.js` posts the files to `read/<kind>`, and puts the answers in
    `<kind>-read`."""
    data: Any = {"data-upload": kind, "data-query": query, "data-many": "yes" if many else ""}
    return [html.Button(label, className="button", **data), dcc.Store(id=f"{kind}-read")]
