"""The review queue in groups, and running again without losing or leaking anything."""

import os
import re

import pytest
from grading_class import ASSIGNMENT, FULL, each, rows, written

import symexp
from symexp.cli import main

GOOD = each("## Question #N\n$$#A$$", FULL)
COPIED = r"$$\nabla A(\theta) = \sum_x p(x) T(x) = E[T(x)]$$"


def graded(tmp_path, files):
    return symexp.grade(ASSIGNMENT, written(tmp_path / "in", files))


def with_first(answer):
    return GOOD.replace(f"$${FULL[0]}$$", answer)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("other", "is_alike"),
    [
        (r"Clearly $\nabla_\theta A = \sum_{x'} T(x') p_\theta(x') = \mathbb{E}_\theta[T(X)]$.", True),
        (r"$$\frac{\partial A}{\partial\theta} = \int p(x;\theta) T(x)\,dx = \E[T(x)]$$", True),
        (r"$$\nabla A(\theta) = E[T(x)]$$", False),
        (r"$$\nabla A(\theta) = \sum_x p(x) T(x) + 0 = E[T(x)]$$", False),
        (f"By the theorem, {COPIED}", False),
        (
            f"{COPIED} The derivative passes under the sum and brings down the statistic, and the rest is the density.",
            False,
        ),
    ],
)
def test_answers_are_grouped_up_to_notation_only(tmp_path, other, is_alike):
    papers = graded(tmp_path, {"ann.md": with_first(COPIED), "bo.md": with_first(other)}).papers
    groups = [paper.answers[0].group for paper in papers.values()]
    assert all(groups) and (groups[0] == groups[1]) == is_alike


def test_one_entry_from_the_summary_settles_a_group(tmp_path):
    files = {f"{name}.md": with_first(COPIED) for name in ("ann", "bo", "cy")}
    files |= {"di.md": with_first(COPIED) + " ![](scan.png)", "ed.md": with_first(r"$$\nabla A = E[T(x)]$$")}
    graded(tmp_path, files).save(out := tmp_path / "out")
    summary = (out / "summary.html").read_text()
    largest, _ = re.findall(r"group = &#34;(.*?)&#34;", summary)
    assert "4 students" in summary and "ann; bo; cy; di" in summary
    entries = f'[[override]]\nstudent = "bo"\nquestion = 1\nmarks = 2\n[[override]]\ngroup = "{largest}"\n'
    written(out, {"overrides.toml": f'{entries}marks = 0.5\ncomment = "Differentiate."'})
    graded(tmp_path, {}).save(out)
    found = [(row["1"], bool(row["review"])) for row in rows(out).values()]
    assert found == [("0.5", False), ("2", False), ("0.5", False), ("0.5", True), ("0", True)]
    assert "Differentiate." in (out / "feedback" / "cy.html").read_text()
    assert largest not in (out / "summary.html").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [('group = "1-0"\nmarks = 1', "no group '1-0'"), ('group = "1"\nstudent = "ann"\nmarks = 1', "not both")],
)
def test_an_entry_for_no_group_is_refused(tmp_path, keys, message):
    with pytest.raises(symexp.SymexpError, match=message):
        graded(tmp_path, {"ann.pdf": ""}).save(written(tmp_path / "out", {"overrides.toml": f"[[override]]\n{keys}"}))


def test_the_spread_is_drawn_to_scale(tmp_path):
    graded(tmp_path, {"ann.md": GOOD, "bo.md": GOOD, "cy.pdf": ""}).save(tmp_path / "out")
    bars = re.findall(r'height="([\d.]+)"><title>(.*?)<', (tmp_path / "out" / "summary.html").read_text())
    assert [title for _, title in bars] == ["For review: 1", "Settled: 2"] and 2 * float(bars[0][0]) == float(
        bars[1][0]
    )


def test_nothing_of_a_student_who_has_left_lingers(tmp_path):
    graded(tmp_path / "a", {"ann_1_1_hw.md": GOOD, "bo_2_2_hw.md": GOOD}).save(out := tmp_path / "out")
    written(out, {"feedback/notes.html": "<p>My own</p>"})
    graded(tmp_path / "b", {"ann.md": GOOD}).save(out)
    assert sorted(path.name for path in contents(out) if path.name[0] != ".") == [
        *("ann.html", "grades.csv", "notes.html", "overrides.toml", "summary.html")
    ]


@pytest.mark.parametrize("locked", ["grades.csv", "canvas.csv", "summary.html", "ann.html", "bo.html", "cy.html"])
def test_one_locked_file_leaves_all_as_it_was(tmp_path, monkeypatch, locked):
    graded(tmp_path / "a", {"ann_1_1_hw.pdf": "", "bo_2_2_hw.pdf": ""}).save(out := tmp_path / "out")
    before, book = contents(out), graded(tmp_path / "b", {"ann_1_1_hw.md": GOOD, "cy_3_3_hw.pdf": ""})

    def refusing(act):
        def guarded(*paths, **options):
            if any(os.path.basename(path) == locked for path in paths):
                raise PermissionError(13, "Permission denied")
            return act(*paths, **options)

        return guarded

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    with pytest.raises(symexp.SymexpError, match=f"Cannot write .*{locked}"):
        book.save(out)
    assert contents(out) == before


def test_marks_edited_by_hand_are_never_overwritten(tmp_path, capsys):
    command = ["grade", str(ASSIGNMENT), str(written(tmp_path / "in", {"ann.md": GOOD})), "-o", str(tmp_path / "out")]
    assert main(command) == 0
    grades = tmp_path / "out" / "grades.csv"
    grades.write_text(grades.read_text(encoding="utf-8-sig").replace("ann", '"ann"'))  # As a spreadsheet may save it.
    assert main(command) == 0
    grades.write_bytes(edited := grades.read_bytes().replace(b",10,", b",9,"))
    assert main(command) == 2 and "has been edited" in capsys.readouterr().err and grades.read_bytes() == edited


def test_marks_of_unknown_origin_are_kept(tmp_path):
    out = written(tmp_path / "out", {"grades.csv": "student,total\nann,9\n"})
    (book := graded(tmp_path, {"ann.md": GOOD})).save(out)
    (copy,) = out.glob("grades-before-*.csv")
    assert "ann,9" in copy.read_text() and copy.name in book.notes[0] and rows(out)["ann"]["total"] == "10"
