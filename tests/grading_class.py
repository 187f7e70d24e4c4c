"""A made-up class, in each layout that a course system hands over. Its expected marks are model-labelled."""

import csv
import io
import json
import random
import zipfile
from dataclasses import dataclass
from pathlib import Path

ASSIGNMENT = Path(__file__).parent.parent / "examples" / "class" / "assignment.toml"
LAYOUTS = ("plain", "canvas", "moodle", "gradescope", "nbgrader")

UNFOLDED = r"\nabla A(\theta) = \nabla \log \sum_x h(x) e^{\score(x)}"
QUOTIENT = r"\frac{1}{Z(\theta)} \sum_x h(x) e^{\score(x)} T(x)"
POSTERIOR = r"\nabla \log p(x) = \frac{\sum_u \nabla p(x,u)}{p(x)} = \sum_u p(u|x) (T(x,u) - \nabla A(\theta))"
SLOPE = r"\frac{dL}{d\lambda} = \frac{\bar x}{\lambda} - 1 = 0"
# For each question: answers, each with its marks and whether it goes to review.
ANSWERS = [
    [
        (rf"{UNFOLDED} = {QUOTIENT} = \E[T(x)]", 3, False),
        (rf"\E[T(X)] = {QUOTIENT} = \nabla \log Z(\theta)", 3, False),
        (rf"{UNFOLDED} = {QUOTIENT.replace('h(x)', '')} = \E[T(x)]", 1.5, False),
        (UNFOLDED, 1, False),
        (r"\nabla A(\theta) = \nabla A(\theta)", 0, False),
    ],
    [
        (rf"{POSTERIOR} = \E_{{p(u|x)}}[T(x,u)] - \E_{{p(x,u)}}[T(x,u)]", 4, False),
        (rf"{POSTERIOR} = \E_{{p(u)}}[T(x,u)] - \E_{{p(x,u)}}[T(x,u)]", 2.66, False),
        (POSTERIOR, 2, False),
    ],
    [
        *[(rf"{SLOPE} \implies \hat\lambda = \frac1n \sum_i x_i", 3, False)] * 5,
        (rf"{SLOPE} \implies \hat\lambda = 1 / \bar x", 2, False),
        (r"\hat\lambda = \bar x", 0, True),
    ],
]
FULL = [options[0][0] for options in ANSWERS]


def each(pattern, answers, joint="\n\n"):
    return joint.join(pattern.replace("#N", str(k)).replace("#A", text) for k, text in enumerate(answers, 1))


def tex(body):
    return "\\documentclass{article}\n\\usepackage{course}\n\\begin{document}\n" + body + "\n\\end{document}\n"


def notebook(answers):
    cells = [("markdown", each("### Exercise #N\0$$#A$$", answers, "\0").split("\0")), ("code", ["x = 1"])]
    return json.dumps({"cells": [{"cell_type": kind, "source": [text]} for kind, texts in cells for text in texts]})


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


# Ways to hand in three answers, each as files by their names.
STYLES = [
    lambda x: {"hw.tex": tex(each(r"\section*{Problem #N} \[#A\]", x)), "hw.pdf": b"%PDF-1.4"},
    lambda x: {"hw.tex": tex(r"\begin{enumerate}" + each(r"\item We have \[#A\]", x) + r"\end{enumerate}")},
    lambda x: {"ps3.tex": tex(each(r"\noindent\textbf{Question #N.} \[#A\]", x)).encode("utf-16")},
    lambda x: {"ps3.md": "# Problem set 3\n\n" + each("**#N.** Here is my working:\n$$#A$$", x).replace("\n", "\r\n")},
    lambda x: {"ps3.ipynb": notebook(x)},
    lambda x: {"main.tex": tex(r"\input{work}"), "work.tex": each(r"\problem{#N} $$#A$$", x)},
    lambda x: {f"q{k}.md": f"$${text}$$" for k, text in enumerate(x, 1)},
    lambda x: {"all.zip": zipped({"ps3/hw.md": each("## Q#N\n$$#A$$", x), "__MACOSX/._hw.md": b"\0"})},
]
TROUBLES = [
    {"hw.pdf": b"%PDF-1.4"},
    {"hw.tex": b""},
    {"hw.tex": bytes(range(256))},
    {"hw.ipynb": '{"cells": ['},
    {"hw.zip": b"PK not a zip"},
    {"hw.md": "$$" + FULL[0] + "$$"},
    {"hw.tex": tex(r"\def\a{\a\a} \section{One} $\a = 1$")},
]
NAMES = ["Ann Lee", "José Ñúñez", "李雷", "O'Neil", "=1+1", "@home", "a&b, c"]


@dataclass
class Student:
    name: str
    files: dict
    marks: list
    review: bool


def students(count, seed):
    draw = random.Random(seed)
    for number in range(count):
        name = f"{NAMES[number % len(NAMES)]} {seed}-{number}"
        if number % 8 == 7:
            yield Student(name, TROUBLES[number // 8 % len(TROUBLES)], [0, 0, 0], True)
        else:
            texts, marks, reviews = zip(*map(draw.choice, ANSWERS), strict=True)
            yield Student(name, draw.choice(STYLES)(texts), list(marks), any(reviews))


def laid_out(layout, people):
    """The files of the download, by their paths."""
    files, index = {}, "---\n"
    for number, student in enumerate(people, 1000):
        index += f"submission_{number}:\n  :submitters:\n  - :name: {json.dumps(student.name)}\n    :sid: '{number}'\n"
        index += "  :results:\n    tests:\n    - name: not a student\n"
        before = {
            "plain": f"{student.name}/",
            "canvas": f"{student.name}{'_LATE' * (number % 9 == 0)}_{number}_5{number}_",
            "moodle": f"{student.name}_{number}_assignsubmission_file{'_' * (number % 2)}/",
            "gradescope": f"export/submission_{number}/",
            "nbgrader": f"submitted/{student.name}/ps3/",
        }[layout]
        for count, (name, content) in enumerate(student.files.items()):
            files[before.replace(f"_5{number}_", f"_5{number}{count}_") + name] = content
        files |= {before + "timestamp.txt": "2026-03-01"} if layout == "nbgrader" else {}
    return files | ({"export/submission_metadata.yml": index} if layout == "gradescope" else {})


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def rows(folder):
    with open(folder / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}
