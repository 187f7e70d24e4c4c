"""What a question gives: its own notation, or a prior."""

import json

import pytest

import symexp
from symexp.api import load_assignment
from symexp.errors import SymexpError

TOTAL = r"Write $S = \sum_{i=1}^n x_i$."
ESTIMATE = r"\hat\lambda = S/n"
DERIVED = (
    r"$\ell(\lambda) = S\log\lambda - n\lambda + C$, so $\ell'(\lambda) = S/\lambda - n = 0$ and $\hat\lambda = S/n$."
)


def assignment(folder, *questions):
    lines = []
    for name, question in enumerate(questions, 1):
        keys = {"name": str(name), "points": 4, "model": "x ~ Poisson(lambda)", **question}
        lines += ["[[question]]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (path := folder / "set.toml").write_text("\n".join(lines))
    return path


def paper(folder, answer, *questions):
    (work := folder / "work").mkdir()
    (work / "student.md").write_text(answer, encoding="utf-8")
    return symexp.grade(assignment(folder, *questions), work).papers["student"]


def test_an_answer_may_use_the_questions_notation(tmp_path):
    marked = paper(tmp_path, DERIVED, {"given": TOTAL, "goal": ESTIMATE})
    assert (marked.total, marked.review) == (4, "")


def test_what_is_given_earns_nothing(tmp_path):
    given = TOTAL + r" The score is $\ell'(\lambda) = S/\lambda - n$."
    marked = paper(tmp_path, r"$\hat\lambda = S/n$", {"given": given, "goal": ESTIMATE})
    assert marked.total == 0 and marked.review


def test_each_question_has_its_own(tmp_path):
    mean = {"given": r"Write $S = \frac1n\sum_{i=1}^n x_i$.", "goal": r"\hat\lambda = S"}
    marked = paper(
        tmp_path, f"## Question 1\n{DERIVED}\n\n## Question 2\n{DERIVED}", {"given": TOTAL, "goal": ESTIMATE}, mean
    )
    assert marked.marks["1"] == 4 > marked.marks["2"]


def test_its_last_sentence_does_not_introduce_the_goal(tmp_path):
    question = {
        "model": "x ~ Gamma(alpha, beta)",
        "given": "Write the law in standard form, with $h(x) = 1$.",
        "goal": [r"\theta_1 = \alpha - 1", r"\theta_2 = -\beta"],
    }
    goals = load_assignment(assignment(tmp_path, question)).questions[0].goals
    assert [goal.piece for goal in goals] == ["natural parameter"] * 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("S is the total.", "'given' has no formula"),
        (TOTAL + r" Recall that $E[x] = \lambda^2$.", "Line 1 of 'given' is not true"),
        ("", "The model's letters are x, lambda"),
    ],
)
def test_a_question_that_cannot_be_used_says_why(tmp_path, given, message):
    with pytest.raises(SymexpError, match=message):
        load_assignment(assignment(tmp_path, {"given": given, "goal": ESTIMATE}))
