"""What is found out about the way from an answer's steps to one goal."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.links import Link
from symexp.homework.step import Step
from symexp.language import nodes as n

GIVING_UP = re.compile(r"\bI (?:do not|don.t|cannot|can.t|could|am|ran|give)|stuck|out of time|not sure")
COPIED = "the goal is stated, but the steps that lead to it were not found"
UNRELATED = "the work could not be tied to the goal"
OTHER_FORM = "the steps are right, but it is not clear that they reach the goal"
CIRCULAR = "a step assumes the goal"
NOT_GENERAL = "it rests on a step that holds only at the optimum or in a special case"


@dataclass(frozen=True)
class Doubt:
    """A reason for a person to look, and the step to look at."""

    reason: str
    step: Step


@dataclass(frozen=True)
class Route:
    chains: frozenset[int] = frozenset()  # Those that it is made of.
    sound: int = 0  # Its steps that make progress, and are right or only carry an earlier slip.
    reached: bool = False  # Whether right steps lead all the way.
    ended: bool = False  # Whether it goes on to a result, right or not.
    doubts: Sequence[Doubt] = ()


def chains_of(links: Iterable[Link]) -> frozenset[int]:
    return frozenset(link.step.chain for link in links)


def about_a_slope(links: Iterable[Link]) -> frozenset[int]:
    """The chains with a derivative or a mean for a side. They leave a constant in A open."""
    return chains_of(x for x in links if any(y.order or isinstance(y.spelled_out, n.Expectation) for y in x.sides))


def goes_on_in_words(link: Link) -> bool:
    """Whether the prose after it may finish the work, as "which is the mean of T" does."""
    words = link.chain.next_sentence
    return ("$" in words or len(words.split()) > 2 or "QED" in words) and not GIVING_UP.search(words)


def sound_steps(links: Iterable[Link]) -> int:
    """A step that changes nothing, or that repeats or undoes another, is not counted."""
    links = [link for link in links if link.gap]
    sound = [link for link in links if link.is_right or link.step.mistake == "carried"]
    slips = [link for link in links if link.is_wrong and link not in sound]
    fresh = (link for link in sound if not any(s.is_multiple(link.gap, slip.gap) for slip in slips))
    return len({frozenset((link.left.shape, link.right.shape)) for link in fresh})
