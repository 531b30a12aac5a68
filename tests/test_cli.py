"""The command line, run as a user runs it."""

import csv
import io
import json
import subprocess
import sys

import pytest

import purtree as pt
from tests.support import csv_path, csv_rows, purtree, table

LABOR = csv_path("labor")


@pytest.fixture
def model(tmp_path):
    pt.save(pt.fit(table("labor")), tmp_path / "model.json")
    return tmp_path / "model.json"


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def assert_refused(result, message):
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert result.stderr.count("error:") == 1 and message in result.stderr


def test_demo():
    assert purtree("demo").stdout == f"{pt.fit(pt.examples.iris())}\n"


@pytest.mark.parametrize("algorithm", [None, "id3", "c45", "cart"])
def test_fit_show_and_predict_do_what_the_library_does(algorithm, tmp_path):
    path, tree = tmp_path / "model.json", getattr(pt, algorithm or "fit")(table("labor"))
    choice = ["--algorithm", algorithm] if algorithm else []
    assert purtree("fit", LABOR, "--target", "class", "-o", path, *choice).stdout == f"{tree}\n"
    assert pt.load(path) == tree and purtree("show", path).stdout == f"{tree}\n"
    added = ["prediction", *pt.predict_many(tree, table("labor"))]
    expected = [[*row, label] for row, label in zip(csv_rows("labor"), added)]
    assert parsed(purtree("predict", path, LABOR).stdout) == expected


def test_options_reach_the_learner():
    options = [
        "--max-depth",
        "1",
        "--class-weight",
        "bad=9",
        "--algorithm",
        "cart",
        "--ignore",
        "pension",
    ]
    data = pt.read_csv(LABOR, target="class", ignore="pension")
    expected = pt.cart(data, max_depth=1, class_weight={"bad": 9})
    assert purtree("fit", LABOR, "--target", "CLASS", *options).stdout == f"{expected}\n"


def test_probabilities_from_standard_input_as_json_lines(model):
    result = purtree(
        "predict", model, "--probabilities", "--format", "jsonl", stdin=LABOR.read_text()
    )
    records = [json.loads(line) for line in result.stdout.splitlines()]
    for record, row in zip(records, table("labor").rows(), strict=True):
        assert record["probability_good"] == pt.probabilities(pt.load(model), row)["good"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,play\n1,x\n", "--target pley", "Did you mean 'play'"),
        ("a,play\n1,x\n", "", "--target"),
        ("a,b\n", "--target b", "no rows"),
        ("", "--target b", "empty"),
        ("a,b\n1,x\n2\n3,y\n", "--target b", "Line 3 has 1 cell"),
        ("a,b\n1,x\n", "--target b --max-depth -1", "max_depth"),
        ("a,b\n1,x\n", "--target b --max-depth many", "--max-depth"),
        ("a,b\n1,x\n", "--target b --algorithm c50", "--algorithm"),
        ("a,b\n1,x\n", "--target b --class-weight z=2", "no class 'z'"),
        ("a,b\n1,x\n", "--target b --class-weight heavy", "--class-weight"),
        ("a,b\n1,x\n", "--target b --jobs 0", "--jobs"),
        ("a,b\n1,x\n", "--target b --skip some", "--skip"),
    ],
)
def test_a_failed_fit_says_why_and_leaves_the_old_model(content, options, message, model, tmp_path):
    (tmp_path / "data.csv").write_text(content)
    before = model.read_bytes()
    assert_refused(purtree("fit", tmp_path / "data.csv", "-o", model, *options.split()), message)
    assert model.read_bytes() == before


def test_files_that_are_absent_or_of_the_wrong_kind(model, tmp_path):
    assert_refused(purtree("fit", tmp_path / "none.csv", "--target", "a"), "none.csv: No such file")
    assert_refused(purtree("fit", tmp_path, "--target", "a"), "directory")
    assert_refused(purtree("fit", LABOR, "--target", "class", "-o", tmp_path / "a" / "b"), "folder")
    assert_refused(purtree("show", LABOR), "not a purtree model")
    assert_refused(purtree("predict", model, stdin="a,b\n1,2\n"), "no column")
    assert_refused(purtree(), "COMMAND")


def test_an_input_is_never_overwritten(model, tmp_path):
    data = tmp_path / "data.csv"
    data.write_bytes(LABOR.read_bytes())
    assert_refused(purtree("fit", data, "--target", "class", "-o", data), "is an input")
    assert_refused(purtree("predict", model, data, "-o", data), "is an input")
    assert_refused(purtree("predict", model, data, "-o", model), "is an input")
    assert data.read_bytes() == LABOR.read_bytes()


def test_a_prediction_that_fails_late_leaves_the_old_output(model, tmp_path):
    header, *rows = LABOR.read_text().splitlines(keepends=True)
    (tmp_path / "out.csv").write_text("old")
    text = "".join([header, *rows * 100, "short,row\n"])
    assert_refused(purtree("predict", model, "-o", tmp_path / "out.csv", stdin=text), "Line 5702")
    assert (tmp_path / "out.csv").read_text() == "old"


def test_predict_streams_and_ends_quietly_on_a_closed_pipe(model):
    """The input never ends, so any output at all proves that it is not read whole."""
    header, row = LABOR.read_text().splitlines()[:2]
    script = '(echo "$1"; yes "$2") | "$3" -m purtree predict "$4" | head -3; echo ${PIPESTATUS[1]}'
    command = ["bash", "-c", script, "", header, row, sys.executable, model]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.stdout.splitlines()[2:] == [f"{row},good", "0"] and result.stderr == ""


def test_text_stays_text_in_a_spreadsheet_and_on_a_terminal(tmp_path):
    tree = pt.cart(pt.dataset({"x": [-1, 1]}, y=["=1+1", "\x1b[2J\n"]))
    pt.save(tree, tmp_path / "model.json")
    text = 'x,@note\n-1,+cmd\n-1,-2+3\n-1," =A1"\n-1,-5\n'
    assert parsed(purtree("predict", tmp_path / "model.json", stdin=text).stdout) == [
        ["x", "'@note", "prediction"],
        *(["-1", note, "'=1+1"] for note in ("'+cmd", "'-2+3", "' =A1", "-5")),
    ]
    assert "\x1b" not in purtree("show", tmp_path / "model.json").stdout


def test_a_column_is_never_lost_to_the_prediction(model):
    once = purtree("predict", model, LABOR).stdout
    assert_refused(purtree("predict", model, stdin=once), "--column")
    twice = purtree("predict", model, "--column", "again", stdin=once).stdout
    assert parsed(twice)[0][-2:] == ["prediction", "again"]
