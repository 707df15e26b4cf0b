import csv

from tests.support.processes import run
from tests.support.replayable import add_replayable_study
from tests.support.sketch_study import add_sketch_study


def test_select_prints_new_names_each_time(db):
    add_sketch_study(db, 8, design="paper")
    first = run(db.config, "select", "sketches", "--count", 5).stdout.splitlines()
    rest = run(db.config, "select", "sketches", "--strategy", "random")
    assert len(first) == 5
    assert sorted(first + rest.stdout.splitlines()) == [f"{number}.jpg" for number in range(8)]
    assert "Queued 3 faces." in rest.stderr


def test_simulate_prints_a_table_and_writes_a_chart(db, tmp_path):
    add_replayable_study(db)
    options = ["--design", "learn", "--design", "all", "--budget", 60, "--seeds", 1]
    done = run(db.config, "simulate", "rated", *options, "-o", tmp_path / "chart.svg")
    table = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["design"], row["ratings"]) for row in table] == [("learn", "60"), ("all", "480")]
    assert "Ratings used" in (tmp_path / "chart.svg").read_text(encoding="utf-8")
