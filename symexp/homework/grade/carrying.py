"""Wrong steps that cost nothing, beyond those that the checker finds to carry a slip."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from symexp.homework.grade import shapes as s
from symexp.homework.grade.goals import Link, has_value_of
from symexp.homework.judge.judge import Judge
from symexp.homework.step import Step

LOOK_BACK = 4  # Wrong steps.


def with_carried(links: Sequence[Link]) -> Iterator[Link]:
    """The same steps, with the mistake "carried" for each that only rearranges a wrong one, or sets it to 0."""
    wrong: list[Link] = []
    for link in links:
        if link.is_wrong and link.sign == "=":
            if any(s.is_multiple(link.gap, _taken_for_zero(x), by_anything=True) for x in wrong[-LOOK_BACK:]):
                link = replace(link, step=replace(link.step, mistake="carried"))
            wrong.append(link)
        yield link


def returns(links: Sequence[Link], judge: Judge) -> list[Step]:
    """One slip in a chain can make two wrong steps: the one into it, and one that goes back to the truth."""
    wrong = [link for link in links if link.is_wrong]
    return [
        second.step
        for first, second in pairwise(wrong)
        if first.step.chain == second.step.chain and has_value_of(second.right, first.left, judge)
    ]


def _taken_for_zero(link: Link) -> s.Shape:
    """What a student who believes the step takes to be 0 at the optimum."""
    gradients = (second.shape for first, second in link.both_ways if first.is_derivative and first.is_about_data)
    return next(gradients, link.gap)
