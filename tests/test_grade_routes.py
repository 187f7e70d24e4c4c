"""What answers earn."""

import json
import random
import tomllib
from functools import cache
from pathlib import Path

import pytest

from symexp.api import load_assignment
from symexp.homework.document.source import sources
from symexp.homework.grade.marking import mark_paper

CASES = tomllib.loads(Path(__file__).with_name("grading_answers.toml").read_text(encoding="utf-8"))
MARKED = tomllib.loads(Path(__file__).with_name("marked_answers.toml").read_text(encoding="utf-8"))
UNFOLDED = r"\nabla \log \sum_x h(x) e^{\theta^T T(x)}"
QUOTIENT = r"\frac{1}{Z(\theta)} \sum_x h(x) e^{\theta^T T(x)} T(x)"


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    folder, loaded = tmp_path_factory.mktemp("assignments"), {}
    for name, text in CASES["models"].items():
        (folder / name).write_text(text)

    def marked(goal, displays, keys=""):
        if (goal, keys) not in loaded:
            question = {"name": "1", "points": 60, **CASES["questions"][goal]}
            lines = [f"{key} = {json.dumps(value)}" for key, value in question.items()]
            (path := folder / "assignment.toml").write_text("\n".join(["[[question]]", *lines, keys]))
            loaded[goal, keys] = load_assignment(path)
        text = "\n\n".join(f"$${display}$$" for display in displays)
        return mark_paper(loaded[goal, keys], "student", [sources(text)])[0].answers[0]

    return marked


def each_case(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    @cache
    def loaded(name):
        folder, keys = tmp_path_factory.mktemp(name), {"name": "1", "points": 4, **MARKED["questions"][name]}
        if "=" in keys["model"].partition("~")[0]:
            (folder / "model.toml").write_text(keys["model"])
            keys["model"] = "model.toml"
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        (folder / "set.toml").write_text("\n".join(["[[question]]", *lines]))
        return load_assignment(folder / "set.toml")

    return loaded


@each_case({case["name"]: case for case in MARKED["case"]})
def test_full_marks_need_a_derivation(assignment, case):
    paper, _ = mark_paper(assignment(case["q"]), "student", [sources(case["answer"])])
    if case["marks"] == 4:
        assert (paper.total, paper.review) == (4, "")
    else:
        assert paper.review or (paper.total < 4 and abs(paper.total - case["marks"]) <= 1.5)


@pytest.mark.parametrize("model", ["poisson", "x ~ Poisson(lambda)"])
def test_a_goal_may_be_in_the_usual_parameters_of_a_built_in_or_a_law(model, tmp_path):
    (tmp_path / "set.toml").write_text(
        f"[[question]]\nname = 1\npoints = 4\nmodel = '{model}'\ngoal = '\\hat\\lambda = \\bar x'"
    )
    text = r"$$\frac{d\ell}{d\lambda} = \frac{\sum_i x_i}{\lambda} - n = 0 \implies \hat\lambda = \bar x$$"
    paper, _ = mark_paper(load_assignment(tmp_path / "set.toml"), "student", [sources(text)])
    assert (paper.total, paper.review) == (4, "")


@each_case(CASES["answers"])
def test_answer(answer, case):
    marked = answer(case["question"], case["text"].splitlines())
    assert (marked.marks, bool(marked.queries)) == (case["marks"], case.get("review", False)), marked


def test_steps_sets_the_fewest_that_pass_unseen(answer):
    short = [rf"\nabla A = {QUOTIENT} = E[T(x)]"]
    assert not answer("mean", short, "steps = 2").queries
    assert "2 of the 3 steps" in answer("mean", short, "steps = 3").queries[0].reason
    stated = answer("mean", [r"\nabla A = E[T(x)]"], "steps = 1")
    assert (stated.marks, stated.queries) == (60, ())


def test_partial_caps_what_a_flawed_answer_earns(answer):
    unfinished = [rf"\nabla A = {UNFOLDED} = {QUOTIENT}"]
    assert [answer("mean", unfinished, f"partial = {most}").marks for most in (0, 0.25, 0.9)] == [0, 15, 30]


@pytest.mark.parametrize("seed", range(12))
def test_a_route_may_be_cut_up_turned_and_shuffled_but_not_broken(answer, seed):
    draw = random.Random(seed)
    sides = [r"\nabla A(\theta)", UNFOLDED, r"\frac{\nabla Z(\theta)}{Z(\theta)}", QUOTIENT, "E[T(x)]"]
    displays = [" = ".join(draw.sample(sides[place : place + 2], 2)) for place in range(len(sides) - 1)]
    draw.shuffle(displays)
    whole = answer("mean", displays)
    assert (whole.marks, whole.queries) == (60, ())
    needed = [display for display in displays if r"\nabla A" not in display]
    displays.remove(draw.choice(needed))
    assert answer("mean", displays).marks < 60
