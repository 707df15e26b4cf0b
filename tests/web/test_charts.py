import csv
import io

import pytest
from PIL import Image

from agelens.errors import InvalidInput
from agelens.services import audit
from agelens.services.analysis.update import refresh
from agelens.web.charts import files, theme
from agelens.web.charts.chart import Chart
from agelens.web.charts.common import interval
from agelens.web.charts.encoding import category, quantity
from tests.support.markup import chart_rows, soup, words
from tests.support.rated_study import add_study

HOSTILE = ["=1+1", "</script><b>bold</b>", "var(--accent)", 'O"Neil, 山田']


@pytest.fixture
def study(db):
    """Four persons and two conditions, all named in text that could be taken for code."""
    made = add_study(
        db,
        list(range(8)) * 2,
        [30, 28, 40, 41, 50, 44, 60, 57, 32, 27, 43, 39, 52, 47, 63, 60],
        faces={"person": sorted(HOSTILE * 2), "condition": ["<i>a</i>", "@b']"] * 4},
    )
    refresh(db, made.id)
    return made


def test_users_text_stays_text_in_the_page_the_table_and_the_files(db, admin, study):
    page = soup(admin.get(f"/studies/{study.id}/results/paired"))
    assert {row["person"] for row in chart_rows(page, "paired")} == set(HOSTILE)
    table = soup(admin.get(page.select_one("details")["hx-get"]))
    assert {words(row.td) for row in table.select("tbody tr")} == set(HOSTILE)
    assert not page.select("b, i")
    assert not table.select("b, i")

    links = {words(link): link["href"] for link in page.select("a[download]")}
    rows = list(csv.DictReader(io.StringIO(admin.get(links["CSV"]).content.decode("utf-8-sig"))))
    assert {row["person"] for row in rows} == {"'=1+1", *HOSTILE[1:]}
    assert float(rows[0]["difference"]) == -5.5  # a negative number is no formula
    with db.read() as session:
        assert audit.entries(session)[0].detail == {"what": "paired chart", "format": "csv"}

    svg = admin.get(links["SVG"])
    assert svg.headers["content-disposition"].endswith("rated-paired.svg")
    assert "&lt;i&gt;a&lt;/i&gt;" in svg.text
    assert "It rests on" in svg.text
    assert "var(--" not in svg.text


def test_a_command_writes_a_chart_in_the_format_of_the_name(tmp_path):
    spec = {"mark": "bar", "encoding": {"x": category("name"), "y": quantity("count")}}
    chart = Chart("Title", "Sentence.", spec, [{"name": "a", "count": 2}], {"name": "Name"})
    files.write(chart, tmp_path / "chart.PNG")
    files.write(chart, tmp_path / "chart.pdf")
    picture = Image.open(tmp_path / "chart.PNG").convert("RGB")
    assert picture.width == 3000
    bar = "#" + bytes(picture.getpixel((1500, picture.height // 2))).hex()
    assert bar == theme.on_paper(theme.ACCENT)
    assert (tmp_path / "chart.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InvalidInput, match="must end in"):
        files.write(chart, tmp_path / "chart.gif")


def test_bad_options_are_refused_plainly(admin, study):
    expected = {
        "nothing.csv": 404,
        "ages.gif": 422,
        "ages.csv?unknown=1&study=2": 200,
        "variance.csv?against=height": 422,
        "variance-split.csv?split=summary": 409,
        "paired.csv?pair=-1": 404,
        "guesses.csv?face=99999999999999999999": 404,
        "age-gap.csv": 409,
    }
    charts = f"/studies/{study.id}/charts"
    assert {path: admin.get(f"{charts}/{path}").status_code for path in expected} == expected


@pytest.mark.parametrize(
    ("low", "high", "written"),
    [(-3.62, 2.51, "−3.6 to +2.5"), (-3.04, -2.97, "−3.04 to −2.97"), (0.03, 1, "+0.03 to +1.00")],
)
def test_rounding_never_hides_what_an_interval_says(low, high, written):
    assert interval({"low": low, "high": high}) == f"95% interval {written}"
