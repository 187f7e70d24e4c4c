"""Steps that the checker doubts, and that a marker who knows the question would not."""

import re
from collections.abc import Sequence
from dataclasses import replace

from symexp.family import definitions as define
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.posteriors import posterior_in
from symexp.homework.grade.routes.values import Values
from symexp.homework.judge.policies.allowances import dropped_constant
from symexp.homework.judge.policies.flukes import only_at_optimum
from symexp.homework.marking import UNUSED
from symexp.homework.step import Step
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

SUBSTITUTING = re.compile(r"substitut|\b(?:write|put|let|set)\b", re.IGNORECASE)


def as_asked(goals: Sequence[Link], steps: Sequence[Step], page: Page, values: Values) -> list[Step]:
    firsts = {step.chain: step for step in reversed(steps)}
    is_about_the_optimum = any(goal.step.kind == "optimum" for goal in goals)

    def excused(step: Step) -> Step:
        if step.policy == UNUSED and (link := page.link(step)) and values.are_equal(link.right, goal.right):
            return as_a_definition(step)  # It gives the result a name of its own, such as KL.
        if step.verdict == "right" or step is not firsts[step.chain]:
            return step
        if is_about_the_optimum and _is_meant_at_the_optimum(step):
            return replace(_right(step), kind="optimum")
        if is_about_the_optimum and _only_drops_constants(step, page):
            return _right(step)
        return replace(as_a_definition(step), statement=None) if _changes_the_variable(step, page) else step

    goal = goals[-1]
    return [_under_the_goals_law(_in_the_unknown(excused(step), goal, values), goal, values) for step in steps]


def _is_meant_at_the_optimum(step: Step) -> bool:
    """It need not say so. A formula for a derivative is never meant only there."""
    is_a_slope = step.statement is not None and isinstance(step.statement.relation.lhs, n.Derivative)
    return step.policy == only_at_optimum.__name__ and not is_a_slope


def _only_drops_constants(step: Step, page: Page) -> bool:
    """From the objective, where every term that is kept has a parameter in it."""
    if step.policy != dropped_constant.__name__ or step.statement is None:
        return False
    left, right = step.statement.relation.args
    return left.has(n.Objective) and all(x.free & page.scope.model_parameters for x in build.terms_of(right))


def _changes_the_variable(step: Step, page: Page) -> bool:
    """As "substitute x = y + θ" does. It claims nothing, and the steps in the new letter are checked by themselves."""
    if step.statement is None or (left := step.statement.relation.lhs) not in map(n.Name, page.family.by_name):
        return False
    chain, right = page.problem.chains[step.chain], step.statement.relation.rhs
    new = {x for x in right.free - left.free if x.partition("_")[0] not in page.scope.model_names}
    return len(chain.signs) == 1 and bool(new) and bool(SUBSTITUTING.search(chain.sentence))


def _in_the_unknown(step: Step, goal: Link, values: Values) -> Step:
    """On the way to a posterior, p(x | λ) ∝ … is meant as a function of λ."""
    law, statement = posterior_in(goal), step.statement
    if step.verdict == "right" or law is None or statement is None or statement.relation.sign != "propto":
        return step
    names, sides = [x.variable for x in law.of], statement.relation.args
    is_in_them = all(side.free.issuperset(names) for side in sides)
    return _right(step) if is_in_them and values.varies(n.Div(*sides), names, statement) is False else step


def _under_the_goals_law(step: Step, goal: Link, values: Values) -> Step:
    """Where the goal is about two members of a family, a mean that names neither is under the one that it has."""
    own = next((x.distribution for x in goal.left.written if isinstance(x, n.Expectation)), None)
    if own is None or step.statement is None:
        return step
    plain = define.probability(values.family, values.family.modelled, values.family.conditioned)
    if not (isinstance(own, n.Let) or (isinstance(own, n.Probability) and own.parameter != plain.parameter)):
        return step

    def under_it(node: Node) -> Node | None:
        is_unnamed = isinstance(node, n.Expectation) and node.distribution == plain
        return n.Expectation(node.binders, own, node.body) if is_unnamed else None

    relation = step.statement.relation.map(lambda side: build.transform(side, under_it))
    meant = step.statement.about(relation).with_free(goal.left.statement.free)
    is_mended = relation != step.statement.relation and values.holds(relation, meant)
    return replace(_right(step), statement=meant) if is_mended else step


def as_a_definition(step: Step) -> Step:
    return replace(_right(step), kind="definition")


def _right(step: Step) -> Step:
    return replace(step, verdict="right", mistake="", explanation=(), policy="", repair="", counterexample=None)
