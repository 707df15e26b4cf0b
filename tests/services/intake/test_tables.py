"""A table as people save it reads as the clean one does, or is refused with the cause."""

import csv
import io
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from agelens.errors import InvalidInput
from agelens.services.intake.tables import cells
from agelens.services.intake.tables.grids import file_grids
from agelens.services.intake.tables.labels import Labels
from agelens.services.intake.tables.layout import find_layout
from agelens.services.intake.tables.matching import ImageMatcher
from agelens.services.intake.tables.rating_rows import read_ratings
from agelens.services.intake.tables.reader import Reader
from agelens.services.intake.tables.table import TableOptions, find_table
from agelens.services.spreadsheets import csv_text, unescape_formula

NAMES = ["zoë.jpg", "b.jpg", "day 2/c, d.png"]
CLEAN = "image,rater,age\nzoë.jpg,r1,34.5\nb.jpg,r2,20\n"
EXPECTED = [("b.jpg", "r2", 20), ("zoë.jpg", "r1", 34.5)]


def read(data, **options):
    options = TableOptions(**options)
    grids = file_grids(data.encode() if isinstance(data, str) else data, options.encoding)
    table = find_table(grids, "ratings", options)
    matcher = ImageMatcher((name, face) for face, name in enumerate(NAMES))
    rows = read_ratings(Reader(table, find_layout(table, "ratings", options), matcher), Labels())
    return sorted(zip((NAMES[face] for face in rows.face), rows.rater, rows.age, strict=True))


def workbook(**sheets):
    book, file = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAME = {
    "windows text": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";").replace("34.5", "34,5"),
    "notes above": "File,export.csv\nAge,all\n\n" + CLEAN,
    "units row": CLEAN.replace("age\n", "age\n,,years\n"),
    "joined files": CLEAN.replace("b.jpg", "image,rater,age\nb.jpg"),
    "missing ages": CLEAN + "b.jpg,r3,NA\nb.jpg,r4,\nb.jpg,r5,#N/A\nb.jpg\n",
    "full width": CLEAN.replace("20", "２０"),
    "padded": CLEAN.replace(",", " , ").replace("20", "20\0"),
    "usual names": CLEAN.replace("image,rater,age", "File Name,Participant,Apparent age (years)"),
    "mechanical turk": "Input.image_url,WorkerId,Answer.age\n"
    "https://example.org/x/zoë.jpg,r1,34.5\nhttps://example.org/x/b.jpg,r2,20\n",
    "real age beside": "image,age,worker_age,rater,perceived_age\nzoë,9,9,r1,34.5\nB.JPG,9,9,r2,20",
    "unknown image header": CLEAN.replace("image", "Bild"),
    "wide": ",image,real_age,r1,r2,mean,notes\n0,zoë.jpg,40,34.5,,34.5,\n1,b.jpg,22,NA,20,20,ok\n",
    "a column per image": "rater,own age,zoë.jpg,b.jpg\nr1,60,34.5,\nr2,61,,20\nMean,60,34.5,20\n",
    "later sheet": workbook(
        notes=[["Ask the lab"]],
        data=[[], [None, "image", "r1", "r2"], [None, "zoë", 34.5], [None, "b", None, "20"]],
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_reads_as_the_clean_table(name):
    assert read(SAME[name]) == EXPECTED


TWO_SHEETS = workbook(
    one=[["image", "age"], ["b.jpg", 20]], two=[["image", "age"], ["zoë.jpg", 30]]
)
REFUSED = [
    (b"", "empty"),
    ("image,age\n", "no rows"),
    ("image,age\nb.jpg,NA\n", "No row of the table holds an age"),
    ("b.jpg,20\nzoë.jpg,30\n", "no header"),
    ("image,age\nb.jpg,34,5\n", "Row 2 has more cells"),
    ('image,age\nb.jpg,20\n"b.jpg,30\nb.jpg,40\n', "Row 3.*quotation mark"),
    ("image,age\nb.jpg,20\n,30\n", 'Row 3, column "image": "" is empty'),
    ("image,age\nb.jpg,about 30\n", 'Row 2, column "age": "about 30" is not a number'),
    ("image,age\nb.jpg,inf\nb.jpg,-1\n", '"inf" is not a number.\nRow 3.*"-1" is not an age'),
    ("image,age\n" + "b.jpg,x\n" * 50, "Row 11.*\nThere are more errors"),
    ("image,age,rated_at\nb.jpg,20,01/02/2027\n", '"01/02/2027" is not a time like'),
    ('image,age,response_ms\nb.jpg,20,"1,234"\n', "thousands mark"),
    ("image,age\nx.jpg,20\n", 'none of the table\'s images: "x.jpg"'),
    ("image,age,rating\nb.jpg,20,5\n", '"age", "rating" could each be the age'),
    ("image,age,age\nb.jpg,20,5\n", "could each be the age"),
    ("image,age,Ann,Ben\nb.jpg,20,25,27\n", "or in a column per rater"),
    ("image,r1,r2,height\nb.jpg,20,25,70\n", '"height" may not be raters'),
    ("image,Ann,Ben,Min,Max\nb.jpg,20,25,20,25\n", '"Min", "Max" may not be raters'),
    ("Datei,Alter\n7,20\nb.jpg,30\n", "No column is known to hold the rated age"),
    ("image,real_age,fold\nb.jpg,20,1\n", "No column is known to hold the rated age"),
    ("image,num_ratings,apparent_age_avg,apparent_age_std\nb.jpg,9,20,3\n", "No column is known"),
    (TWO_SHEETS, '"one", "two" could each be the table'),
    (TWO_SHEETS[:300], "damaged"),
    (b"\xd0\xcf\x11\xe0 rest", "old xls"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_is_refused_with_the_cause(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(data)


def test_options_settle_what_is_unclear():
    one = [("b.jpg", None, 20)]
    assert read(TWO_SHEETS, sheet="One") == one
    assert read("x,y,rater\nb,20,r1\n", columns={"image": "1", "age": "Y", "rater": ""}) == one
    assert read("x;y\nb;20,0\n", columns={"image": "1", "age": "2"}) == one
    assert read("image,age,Ann\nb,9,20\n", form="rater-columns") == [("b.jpg", "Ann", 20)]
    assert read("image,r1,height\nb,20,70\n", ignore=["height"]) == [("b.jpg", "r1", 20)]
    japanese = "画像,評定者,年齢\nb,山田,20\n".encode("cp932")
    assert read(japanese, encoding="cp932") == [("b.jpg", "山田", 20)]
    with pytest.raises(InvalidInput, match=r'no column "years".*"image", "rater", "age"'):
        read(CLEAN, columns={"age": "years"})


def test_spellings_of_a_rater_are_one_but_numbers_in_one_table_are_not():
    table = "image,rater,age\nb,Ann,1\nb,ANN,2\nb,007,3\nb,7,4\nb,7.0,5\n"
    assert [rater for _, rater, _ in read(table)] == ["007", "7", "7", "Ann", "Ann"]


RATERS = ["Ann", "Jörg; Jr", 'the "third"']


@given(
    ages=st.dictionaries(
        st.tuples(st.sampled_from(NAMES), st.sampled_from(RATERS)),
        st.integers(0, 1100).map(lambda tenths: tenths / 10),
        min_size=1,
    ),
    wide=st.booleans(),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252", "xlsx"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.lists(st.sampled_from([[], ["Ratings, by image"], ["Exported", "2027"]]), max_size=3),
    spell=st.sampled_from([str, str.upper, " {} ".format]),
)
def test_any_way_of_saving_reads_alike(
    ages, wide, separator, mark, encoding, quoting, above, spell
):
    typed = {key: str(age).replace(".", mark) for key, age in ages.items()}
    if wide:
        rows = [[spell("image"), *RATERS]]
        rows += [[name, *(typed.get((name, rater), "NA") for rater in RATERS)] for name in NAMES]
    else:
        rows = [list(map(spell, ["age", "image", "rater"])), []]
        rows += [[age, *key] for key, age in typed.items()]
    if encoding == "xlsx":
        data = workbook(data=above + rows)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerows(above + rows)
        data = text.getvalue().encode(encoding)
    assert read(data) == sorted((*key, age) for key, age in ages.items())


@given(st.binary(max_size=40) | st.text('b.jpg,;"\n\r\0 ２1e-', max_size=40).map(str.encode))
def test_any_bytes_give_valid_ages_or_a_message(tail):
    for data in (tail, b"image,age\nb.jpg,20\n" + tail):
        with suppress(InvalidInput):
            assert all(0 <= age <= 110 for _, _, age in read(data))


@given(st.text("'=+-@a\t", max_size=5))
def test_escaping_a_formula_is_reversible(text):
    [[cell, _]] = csv.reader([csv_text([[text, 1]])])
    assert not cell.startswith(tuple("=+-@\t"))
    assert unescape_formula(cell) == text


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (["12,000.50", "3,000", "4.0"], ["12000.5", "3000", "4"]),
        (["12.000,5", "3.000"], ["12000.5", "3000"]),
        (["12\xa0000,5", "1,2E+03"], ["12000.5", "1200"]),
        (["1,234"], None),
        (["007", "8"], None),
        (["12e3", "5"], None),
    ],
)
def test_a_column_of_numbers_gets_one_spelling(typed, plain):
    expected = dict(zip(typed, plain, strict=True)) if plain else {}
    assert cells.plain_numbers(set(typed)) == expected


@pytest.mark.parametrize(
    ("raters", "encoding"),
    [("山田 佐藤", "cp932"), ("鈴木 写真", "cp932"), ("김민준", "cp949"), ("Иван", "cp1251")],
)
def test_text_in_another_script_is_never_garbled(raters, encoding):
    data = f"image,rater,age\nb,{raters},20\n".encode(encoding)
    with pytest.raises(InvalidInput, match="Choose its encoding"):
        read(data)
    assert read(data, encoding=encoding.upper()) == [("b.jpg", raters, 20)]


def test_western_text_needs_no_choice_and_a_wrong_choice_is_refused():
    data = "————\nimage,rater,age\nb,“Ao” Núñez,20\n".encode("cp1252")
    assert read(data) == [("b.jpg", "“Ao” Núñez", 20)]
    with pytest.raises(InvalidInput, match="encoding is not cp949"):
        read(data, encoding="cp949")


def test_an_encoding_may_be_chosen_by_an_alias():
    data = "image,rater,age\nb,Zoë,20\n".encode("mac_roman")
    assert read(data, encoding="macintosh") == [("b.jpg", "Zoë", 20)]
