"""A report in the terminal, as JSON, and on a page. It is the same on every run."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup
from checking_helpers import model

import symexp

WORK = r"""$$\log p(x) = A(x,\theta) - A(\theta)$$
$$\log p(x,u) = h(x,u) + \theta^T T(x,u) - A(\theta)$$
$$\nabla A(x,\theta) = \sum_u p(u) T(x,u)$$
$$\hat\theta = \arg\max_\theta L(\theta)$$
$$\foo = 1$$
"""
MARKUP = r'$$\text{<script>alert(1)</script> #panic("run") \input{x}} + \foo = 1$$'


@pytest.fixture
def work(tmp_path):
    (tmp_path / "hw.tex").write_text(WORK)
    return "hw.tex"


def test_the_terminal_marks_the_faulty_part(cli, work):
    status, output, _ = cli("check", work)
    lines = output.splitlines()
    assert (status, lines[0]) == (1, "hw.tex:1: right")
    assert lines[1].startswith("hw.tex:2: wrong: A logarithm is missing.")
    assert "".join(letter for letter, mark in zip(lines[2], lines[3], strict=False) if mark == "^") == "h(x,u)"
    assert lines[-1] == "5 steps: 1 right, 2 wrong, 1 unchecked, 1 definition. Model: hidden."


def test_json(cli, work):
    report = json.loads(cli("check", work, "--json")[1])
    assert [step["mistake"] for step in report["steps"]] == ["", "dropped-log", "prior-for-posterior", "", "unread"]


@pytest.mark.parametrize(
    ("text", "status"), [("$1+1=2$", 0), (r"$$1=2$$ $$\foo=1$$", 1), ("Words.", 2), (r"$\foo=1$", 3)]
)
def test_exit_status(cli, tmp_path, text, status):
    (tmp_path / "hw.md").write_text(text)
    assert cli("check", "hw.md")[0] == status


def test_a_page_typesets_each_reading_and_keeps_text_as_text(tmp_path):
    report = symexp.check(WORK + MARKUP)
    report.save(tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert [bool(row.find("math")) for row in page.find_all("tr")[1:]] == [bool(step.reading) for step in report.steps]
    assert not page.find("script")
    assert "<script>alert(1)</script>" in page.get_text()


def test_a_pdf_runs_nothing(tmp_path):
    symexp.check(WORK + MARKUP).save(tmp_path / "report.pdf")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_control_characters_do_not_reach_the_terminal():
    assert "\x1b" not in str(symexp.check("$$\\foo \x1b[2J = 1$$"))


def test_threads_agree():
    def marked(_):
        return symexp.check(WORK, model=model("hidden")).as_json()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(marked, range(8))) == [marked(0)] * 8


def test_hash_seeds_agree(cli, work):
    command = [sys.executable, "-c", "from symexp.cli import run; run()", "check", work, "--json"]
    outputs = {
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, text=True).stdout
        for seed in "12"
    }
    assert outputs == {cli("check", work, "--json")[1]}
