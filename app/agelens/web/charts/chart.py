"""What a chart is: a picture, a sentence about it, and the same numbers as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agelens.web.charts import theme

Row = Mapping[str, Any]
Spec = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    title: str
    sentence: str  # what it shows, and on how many ratings it rests
    spec: Spec  # Vega-Lite: one view or layers, without data, size or config
    rows: Sequence[Row]  # the spec's data and the table. A `face_id` makes a row open that face
    columns: Mapping[str, str]  # the table's headings, by field; the CSV is headed by the fields
    datasets: Mapping[str, Sequence[Row]] = field(default_factory=dict)  # for {"data": {"name": }}
    height: int = 300
    decimals: int = 2

    @property
    def is_personal(self) -> bool:
        """Whether its table lists single faces or persons."""
        return "person" in self.columns or any("face_id" in row for row in self.rows)

    def vega_lite(self) -> Spec:
        """The whole spec but for its width. Colours are still names of the theme's variables."""
        return {
            "data": {"name": "rows"},
            "height": self.height,
            "autosize": {"type": "fit-x", "contains": "padding"},
            **self.spec,
            "config": theme.CONFIG,
            "datasets": {"rows": list(self.rows), **self.datasets},
        }
