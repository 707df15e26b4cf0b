"""Charts: one Vega-Lite spec serves the page, the downloads and the report."""
