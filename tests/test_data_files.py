"""Data as people save them give the clean file's values, or a message that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import symexp

MODEL = symexp.load("logistic-regression", {"D": 2})
X, Y = [[1.5, -2], [0.25, 3], [1200, 4], [2, 1]], [1, 0, 0, 1]
CLEAN = "x1,x2,y\n1.5,-2,1\n0.25,3,0\n1200,4,0\n2,1,1\n"
LINES = CLEAN.splitlines()


def numbered(header, quote=""):
    return "\n".join([header, *(f"{quote}{row}{quote},{line}" for row, line in enumerate(LINES[1:], 1))])


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "thousands with decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "decimal commas between tabs": CLEAN.replace(",", "\t").replace(".", ",").replace("\t4", "\t4,000"),
    "a mark that another column shows": CLEAN.replace(",", ";").replace(";4", ";4.000"),
    "windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "latin-1 title": f"Données de l'étude\n\n{CLEAN}".encode("latin-1"),
    "loose header": CLEAN.replace("x1,x2,y", " X 1 ,x[2], Y"),
    "empty rows": CLEAN.replace("0\n", "0\n,,\n\n"),
    "pandas index": numbered(",x1,x2,y"),
    "R row names": numbered('"x1","x2","y"', '"'),
    "extra column": numbered("id,x1,x2,y"),
    "truth values": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.fixture
def fit_file(tmp_path):
    def fit(content, model=MODEL):
        (path := tmp_path / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return (symexp.load(model) if isinstance(model, str) else model).fit(path)

    return fit


def assert_clean(fit):
    assert fit.rows.columns["x"].tolist() == X
    assert fit.rows.columns["y"].tolist() == Y


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_of_a_file(fit_file, name):
    assert_clean(fit_file(VARIANTS[name]))


@pytest.mark.parametrize("seed", range(4))
def test_random_numbers_survive_either_decimal_mark(fit_file, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=30) * 10.0 ** random.integers(-8, 8, 30)
    text = "id;x\n" + "".join(f"{row};{value!r}\n" for row, value in enumerate(values.tolist()))
    assert fit_file(text.replace(".", ".,"[seed % 2]), "normal").rows.columns["x"].tolist() == values.tolist()


@pytest.mark.parametrize(
    "data",
    [
        {"x": X, "y": Y},
        pd.DataFrame({"x1": np.array(X)[:, 0], "x2": np.array(X)[:, 1], "y": np.array(Y, bool)}),
        pd.DataFrame({"x": X, "y": pd.array(Y, "Int64")}),
        pl.DataFrame({"x": np.array(X).tolist(), "y": Y}),
        pl.LazyFrame({"x[1]": np.array(X)[:, 0], "x[2]": np.array(X)[:, 1], "y": Y}),
    ],
)
def test_frames_and_arrays(data):
    assert_clean(MODEL.fit(data))


@pytest.mark.parametrize(
    ("content", "model", "message"),
    [
        (CLEAN.replace("0.25", ""), MODEL, r"line 3 \(row 2\), column x1: the value is missing"),
        (CLEAN.replace("0.25", "NA"), MODEL, r"line 3 \(row 2\), column x1: the value is missing"),
        (CLEAN.replace("4,0", "4,2"), MODEL, r"line 4 \(row 3\), column y: 2 is outside"),
        (CLEAN.replace("4,0", "4"), MODEL, "line 4: the row has 2 cell"),
        (CLEAN.replace("x1,x2,y", "x1,x2,z"), MODEL, "no column for y"),
        (CLEAN.replace("x1,x2", "x0,x1"), MODEL, "numbered from 0"),
        ("x1,x2,y\n", MODEL, "no rows"),
        ("x\n1\n\n3\n7\n", "normal", r"line 3 \(row 2\), column x: the value is missing"),
        ("id;x\n1;3\n2;1.200\n3;4\n", "normal", "'1.200' may be 1200 or 1.2"),
        ('"X","height"\n1,5\n2,7\n3,12\n', "normal", "row numbers"),
        ("id,x\n1,5\n2,7\nTotal,12\n", "normal", "row of totals"),
        ("x\nmale\nfemale\nmale\n", "bernoulli", r"\{female, male\}"),
        ("x\nNone\nMild\nBad\nSevere\n", "categorical", r"row 1.*missing.*\{Bad, Mild, None, Severe\}"),
        (b"PK\x03\x04\x00\x00", MODEL, "save it as CSV"),
    ],
)
def test_a_file_that_cannot_be_used(fit_file, content, model, message):
    with pytest.raises(symexp.SymexpError, match=message):
        fit_file(content, model)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": X, "y": np.ma.array(Y, mask=[0, 0, 1, 0])}, "Row 3 .* missing"),
        (pl.DataFrame({"x": np.array(X).tolist(), "y": [1, None, 0, 1]}), "Row 2 .* missing"),
        ({"x": [[1, 2], [3]], "y": [0, 1]}, "different lengths"),
        ({"x": X, "y": Y[1:]}, "different lengths"),
        ({"x1": pd.date_range("2020", periods=4), "x2": Y, "y": Y}, "not a number"),
        ([1, 2], "must be a CSV path"),
    ],
)
def test_arrays_that_cannot_be_used(data, message):
    with pytest.raises(symexp.SymexpError, match=message):
        MODEL.fit(data)


def test_declared_labels_in_any_case(fit_file):
    model = symexp.Model(observed={"c": "{red, green}"}, statistics=["(c == red)"])
    assert fit_file("c\nRed\nred\nGREEN\n red\n", model).parameters["theta_1"] == pytest.approx(np.log(3))


def test_labels_that_differ_only_in_case():
    fit = symexp.load("categorical", {"K": 3}).fit({"x": list("abBab")})
    assert "1 = a, 2 = B, 3 = b" in fit.notes[0]
    assert fit.rows.columns["x"].tolist() == [1, 3, 2, 1, 3]


def test_a_size_comes_from_the_columns_unless_it_was_set(fit_file):
    assert "D = 2 is taken from the data." in fit_file(CLEAN, "logistic-regression").notes
    with pytest.raises(symexp.SymexpError, match="shape"):
        fit_file(CLEAN, symexp.load("logistic-regression", {"D": 3}))


def test_a_lone_column_has_no_separator_to_tell_its_decimal_mark_by(fit_file):
    with pytest.raises(symexp.SymexpError, match=r"may be 1200 or 1\.2"):
        fit_file('x\n"1,200"\n"2,500"\n', "exponential")
    assert fit_file("x\n1.200\n2.500\n", "exponential").rows.columns["x"].tolist() == [1.2, 2.5]
