"""A table of parameter sets that fetches its rows from the server as it is scrolled."""

from typing import Any

import dash_ag_grid as dag
import pandas as pd

from crcdash.analysis.misses import worst_misses
from crcdash.runs.run import VALUES, Run

_ROWS_A_REQUEST = 100


def sets_grid(id: str, run: Run, on_front: bool) -> dag.AgGrid:
    def column(field: str, header: str, format: str, **more: object) -> dict[str, object]:
        formatter = {"function": f"params.value == null ? '' : d3.format('{format}')(params.value)"}
        return {"field": field, "headerName": header, "valueFormatter": formatter} | more

    columns = [
        column("id", "Set", "d", pinned="left", width=80),
        *([column("replication", "Replication", "d")] if on_front else []),
        column(
            "worst_miss",
            "Worst miss",
            ".2%",
            sort="asc" if on_front else None,
            headerTooltip="When simulated",
        ),
        *(
            {
                "headerName": f"{output.label} (target {output.target:g}{output.unit})",
                "children": [
                    column(
                        f"{kind}_{output.key}",
                        kind.capitalize(),
                        ".4~g",
                        width=115 if on_front else 230,
                    )
                    for kind in (VALUES if on_front else VALUES[1:])
                ],
            }
            for output in run.outputs
        ),
        {
            "headerName": "Parameters",
            "children": [
                column(p.name, p.symbol, ".4~g", headerTooltip=p.label, width=100)
                for p in run.parameters
            ],
        },
    ]
    return dag.AgGrid(
        id=id,
        columnDefs=columns,
        rowModelType="infinite",
        defaultColDef={"width": 118, "type": "numericColumn", "suppressMovable": True},
        getRowId="'' + params.data.id",
        dashGridOptions={"cacheBlockSize": _ROWS_A_REQUEST, "rowHeight": 30, "headerHeight": 32},
        style={"height": 400},
    )


def requested_rows(run: Run, sets: pd.DataFrame, request: dict[str, Any]) -> dict[str, Any]:
    """The answer to one of the grid's requests."""
    rows = sets.reset_index().assign(
        worst_miss=worst_misses(run.values(sets, "simulated"), run.targets)
    )
    for order in request.get("sortModel", [])[:1]:
        rows = rows.sort_values(order["colId"], ascending=order["sort"] == "asc", kind="stable")
    page = rows.iloc[request["startRow"] :].head(_ROWS_A_REQUEST)
    return {"rowData": page.to_dict("records"), "rowCount": len(rows)}
