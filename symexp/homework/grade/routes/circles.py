"""Words by which a step leans on the goal, and does not derive it."""

import re

from symexp.homework.grade.routes.links import Link

THE_GOAL = (
    r"the (?:(?:given|stated|desired|required|claimed|final) )?(?:result|claim|statement|answer|goal|formula)"
    r"(?: (?:in|of) the (?:question|problem))?"
)
STILL_TO_SHOW = r"(?:we (?:are|want|need|have|wish) to|we must|(?:is )?to be) (?:show|prove|derive)"
COMPARING = r"\b(?:compar|match|equat)\w+ (?:\w+ )?(?:with|to|against)"
NAMING_THE_GOAL = re.compile(
    rf"\b(?:by|from|using|assum\w+|granting|taking) (?:{THE_GOAL}(?<!formula)(?:,| for granted| holds| is true)"
    rf"|(?:what|{THE_GOAL}(?: that)?) {STILL_TO_SHOW})"
    rf"|\bfor (?:this|that|it|{THE_GOAL}) to (?:equal|match|hold|be true|come out)|\bwork\w* backwards?"
    rf"|{COMPARING} the (?:\w+ ){{1,2}}in the (?:question|problem)"
    r"|\bthe (?:given|claimed|desired) (?:formula|result|expression)\b.{0,40}\b(?:shows|gives|we get)",
    re.IGNORECASE,
)
TAKING_AS_GIVEN = re.compile(
    rf"\b(?:suppos|assum)\w+|we know|it is known|we are (?:given|told)|\busing\W*$|comparing|{COMPARING}\W*$",
    re.IGNORECASE,
)


def appeals_to_the_goal(link: Link) -> bool:
    """As after "by the result", whatever the step is."""
    return bool(NAMING_THE_GOAL.search(link.chain.sentence))


def is_taken_as_given(link: Link) -> bool:
    """That is a circle only if the step is the goal, in some form."""
    return bool(TAKING_AS_GIVEN.search(link.chain.sentence))
