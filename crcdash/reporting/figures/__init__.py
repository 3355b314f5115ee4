"""Pure functions from a run to Plotly figures, as dicts."""
