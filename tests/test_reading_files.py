"""Whole documents of each kind, their macros, and the files that they may and may not include."""

import io
import json

import pytest
from checking_helpers import initials, marks

import symexp

RIGHT, WRONG = r"A(\theta) = \log Z", r"A(\theta) = Z"
ARTICLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\newcommand{\pd}[2][\theta]{\frac{\partial #2}{\partial #1}}
\def\mean#1{\mathbb{E}\left[#1\right]}
\DeclareMathOperator{\Spread}{Cov}
\begin{document}
% $1 = 2$ is a comment
For $x = 1$ as for any other,
\begin{align}
\pd{A} &= \sum_x p(x) T(x) \label{eq:mean} \\
\intertext{which is}
       &= \mean{T(x)}.
\end{align}
\begin{verbatim}
$$1 = 2$$
\end{verbatim}
\[ \nabla^2 A = -\Spread[T(x)] \]
\end{document}
$$1 = 2$$
"""


def checked(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return symexp.check(folder / name, model="plain")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_article(tmp_path, encoding, newline):
    (tmp_path / "hw.tex").write_text(ARTICLE, encoding=encoding, newline=newline)
    found = symexp.check(tmp_path / "hw.tex").steps
    assert [(step.line, step.verdict) for step in found] == [(10, "right"), (12, "right"), (17, "wrong")]


@pytest.mark.parametrize("name", ["align", "align*", "gather", "multline*", "eqnarray*", "flalign", "equation"])
def test_displays(name):
    assert marks(rf"$1 < 2$ \begin{{{name}}} {RIGHT} \\ = Z \end{{{name}}}")[-2:] == "rw"


def test_markdown(tmp_path):
    text = f"# One\n\nIt costs $5 or $10.\n\n```python\nx = 1\n```\n\n```math\n{RIGHT}\n```\n\n> $${WRONG}$$\n"
    assert initials(checked(tmp_path, "hw.md", text).steps) == "rw"


def test_plain_text(tmp_path):
    text = "Problem 1\n\nlog p(x;theta) = log h(x) + theta^T T(x) - A(theta)\n∇A(θ) = E[T(x)]\n   = sum_x T(x)\n"
    assert initials(checked(tmp_path, "hw.txt", text).steps) == "rrw"


def test_a_notebook(tmp_path):
    cells = [("markdown", ["Text\n", f"$${RIGHT}$$"]), ("code", ["a = 1"]), ("markdown", f"${WRONG}$")]
    text = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})
    found = checked(tmp_path, "hw.ipynb", text).steps
    assert [(step.cell, step.line, step.verdict) for step in found] == [(1, 2, "right"), (3, 1, "wrong")]


@pytest.mark.parametrize(("name", "text"), [("hw.ipynb", '{"cells": 3}'), ("hw.pdf", "%PDF-1.4")])
def test_a_file_that_cannot_be_read(tmp_path, name, text):
    with pytest.raises(symexp.SymexpError, match=name):
        checked(tmp_path, name, text)


def test_standard_input_and_course_macros(cli, tmp_path, monkeypatch):
    (tmp_path / "course.sty").write_text(r"\newcommand{\logz}{A(\theta)}")
    for options, status in (((), 3), (("--macros", "course.sty"), 0)):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(rb"$$\logz = \log Z$$")))
        assert cli("check", "-", *options)[0] == status


def test_the_model_comes_from_the_variables_or_a_comment():
    assert symexp.check(r"$$\sum_u p(u|x) = 1$$").model == "from the page"
    assert symexp.check(r"$$\log p(x) = A(x,\theta) - A(\theta) + 0 \sum_u p(u|x)$$").model == "hidden"
    report = symexp.check("$$A = e^\\theta$$\n\n% symexp: model = poisson\n$$A = e^\\theta$$")
    assert (report.model, report.steps[1].verdict) == ("from the page, poisson", "right")


def test_input_inside_the_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "one.tex").write_text(f"\n$${WRONG}$$")
    (step,) = checked(tmp_path, "hw.tex", r"\input{parts/one}").steps
    assert (step.file, step.line, step.verdict) == ("parts/one.tex", 2, "wrong")


@pytest.mark.parametrize("way", ["../secret", "{root}/secret.tex", "link", "door/secret"])
def test_input_cannot_leave_the_folder(tmp_path, way):
    (folder := tmp_path / "student").mkdir()
    (tmp_path / "secret.tex").write_text(f"$${WRONG}$$")
    (folder / "link.tex").symlink_to(tmp_path / "secret.tex")
    (folder / "door").symlink_to(tmp_path)
    report = checked(folder, "hw.tex", rf"\input{{{way.format(root=tmp_path)}}} $${RIGHT}$$")
    assert initials(report.steps) == "r"
    assert "outside the submission's folder" in report.notes[0]


def test_a_model_outside_the_folder_is_refused(tmp_path):
    (folder := tmp_path / "student").mkdir()
    (tmp_path / "model.toml").write_text('observed = ["x"]')
    with pytest.raises(symexp.SymexpError, match="not in its own folder"):
        checked(folder, "hw.tex", f"% symexp: model = ../model.toml\n$${RIGHT}$$")


def test_a_file_that_includes_itself_comes_to_an_end(tmp_path):
    assert "limit" in checked(tmp_path, "hw.tex", r"\input{hw}").notes[0]


def saved_notebook(folder, *cells, **more):
    path = folder / "cells.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells], **more}))
    return path


def test_a_cell_is_checked_under_the_model_that_it_names(tmp_path):
    poisson, general = (
        ("code", "%%symexp_check poisson\n$$A(\\theta) = e^\\theta$$"),
        ("markdown", "$$A(\\theta) = e^\\theta$$"),
    )
    report = symexp.check(saved_notebook(tmp_path, general, poisson, general, ("hologram", "$$1 = 2$$")), "plain")
    assert [(step.cell, step.verdict) for step in report.steps] == [(1, "wrong"), (2, "right"), (3, "wrong")]


def test_a_cell_whose_model_is_a_variable_needs_that_model(tmp_path):
    path = saved_notebook(tmp_path, ("code", "%%symexp_check mine\n$$A(\\theta) = e^\\theta$$"), ("raw", "$$1 = 1$$"))
    report = symexp.check(path)
    assert (len(report.steps), report.ok) == (1, False)
    assert "mine" in report.notes[0]
    assert len((report := symexp.check(path, "poisson")).steps) == 2 and report.ok


def test_an_old_notebook_is_refused_by_its_format(tmp_path):
    with pytest.raises(symexp.SymexpError, match="format 3"):
        symexp.check(saved_notebook(tmp_path, worksheets=[]))


def test_inline_mathematics_in_backticks():
    assert [step.verdict for step in symexp.check("So $`a + a = 3a`$, and not `b = c`.").steps] == ["wrong"]


@pytest.mark.parametrize(("preamble", "body", "ok"), [(r"\input{gone}", "", True), ("", r"\input{gone}", False)])
def test_a_missing_part_of_the_body_is_not_all_right(preamble, body, ok, tmp_path):
    (path := tmp_path / "main.tex").write_text(rf"{preamble}\begin{{document}} $$1 = 1$$ {body}\end{{document}}")
    assert symexp.check(path).ok == ok


@pytest.mark.parametrize("name", ["main.tex", "part.tex", "macros.tex"])
def test_a_report_never_replaces_its_input(name, tmp_path):
    texts = {"main.tex": r"\input{part}", "part.tex": r"$$\one = 1$$", "macros.tex": r"\def\one{1}"}
    for file, text in texts.items():
        (tmp_path / file).write_text(text)
    with pytest.raises(symexp.SymexpError, match="part of the input"):
        symexp.check(tmp_path / "main.tex", macros=tmp_path / "macros.tex").save(tmp_path / name)
    assert (tmp_path / name).read_text() == texts[name]
