"""What the words around the mathematics say: which symbols are what, and whether a line is at the optimum."""

import re
from dataclasses import dataclass, field

SYMBOL = r"\$([A-Za-z~]+)(?:[_^'(][^$]{0,30})?\$"
AT_OPTIMUM = re.compile(
    r"\bat (?:the |an? |any |this |that |its )?(?:\w+[ -]){0,3}?"
    r"(?:optim|maxim|minim|stationary|critical|mle\b|solution|convergence|fixed point)"
    r"|\b(?:set|setting|sets|equat\w+|put\w*)\b[^.]{0,80}\b(?:zero|0)\b|\bstationarity|first-order condition|\bvanish",
    re.IGNORECASE,
)
EVERYWHERE = re.compile(r"\bfor (?:all|every|any) (?:values? of )?(?:the parameters?\b|\$([A-Za-z]+)\$)", re.IGNORECASE)
DEFINING = re.compile(r"\b(?:let|define\w*|denot\w+|write|put|call|introduc\w+|abbreviat\w+)\b", re.IGNORECASE)
NAMING_A_CASE = re.compile(
    r"\b(?:for(?: all| every| each)?|if|when\w*|at|case|assum\w+|suppose|provided|given|since)\W*$", re.IGNORECASE
)
LIKELIHOOD = re.compile(r"(?<!log[ -])(?<!log--)\blikelihood\b(?!.*\blog)", re.IGNORECASE)
HEDGED = re.compile(
    r"\b(?:if|when|provided|as long as|unless|otherwise|un(?:constrained|restricted)|interior)\b", re.IGNORECASE
)
EXPLAINING = re.compile(r"\b(?:where|with|here|in which)\b", re.IGNORECASE)
GENERALISING = re.compile(r"\b(?:general\w*|combin\w+|both|together|either)\b", re.IGNORECASE)
CONSTANT_IN = re.compile(
    r"(?:depend\w*|involv\w+|contain\w*|free of|without|respect to|constant in|function of)((?:[^.$]{0,12}\$[^$]+\$)+)"
)


@dataclass
class Facts:
    distributions: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    arbitrary: set[str] = field(default_factory=set)
    described: set[str] = field(default_factory=set)  # Given a meaning in words that symexp cannot follow.
    sigmoids: set[str] = field(default_factory=set)
    logged: set[str] = field(default_factory=set)  # Letters whose logarithm the mathematics takes.
    ranges: dict[str, tuple[str, str]] = field(default_factory=dict)
    has_energy: bool = False


def facts_in(prose: str) -> Facts:
    facts = Facts(has_energy=bool(re.search(r"\benergy\b|error function", prose, re.IGNORECASE)))
    for found in re.finditer(r"\$[^$]*\$", prose):
        before = re.split(r"[.;] ", prose[max(0, found.start() - 60) : found.start()])[-1].lower()
        after = re.split(r"[.;,] |\band \$", prose[found.end() : found.end() + 80])[0].lower()
        if bounds := re.fullmatch(r"\$([A-Za-z]+?)in[\[(]\]?\((-?[\d.]+),(-?[\d.]+|oo)\)\$", found[0]):
            facts.ranges[bounds[1]] = bounds[2], bounds[3]
        elif bounds := re.fullmatch(
            r"\$(-?[\d.]+)<=?([A-Za-z]+)<=?(-?[\d.]+)\$|\$([A-Za-z]+)>=?(-?[\d.]+)\$", found[0]
        ):
            facts.ranges[bounds[2] or bounds[4]] = (bounds[1], bounds[3]) if bounds[2] else (bounds[5], "oo")
        if not (symbol := re.fullmatch(SYMBOL, found[0]) or re.match(r"\$([A-Za-z]+?)in[A-Z\[(]", found[0])):
            continue
        # The words that are about this symbol: a noun just before it, or what it is said to be.
        noun = re.search(r"((?:[\w-]+ ){0,5})(?:\$[^$]*\$(?:,| and) )?$", before)
        said = re.match(
            r"(?: and \$[^$]*\$)? (?:is|be|are|denot\w+|for|stands?|collect\w*|absorb\w*|gather\w*)\b([^$]*)", after
        )
        about, name = f"{noun[1] if noun else ''} {said[1] if said else ''}", symbol[1]
        if re.search(r"\b(distribution|density|pmf|pdf)", about) and not re.search("empirical|data", about):
            facts.distributions.add(name)
        elif re.search(r"sigmoid|logistic function", about):
            facts.sigmoids.add(name)
        elif re.search(
            r"\bconstant|terms? (that|which|not|free|indep)|(not depend|independent)", about + (after if said else "")
        ):
            facts.constants.add(name)
        elif re.search(r"\b(any|arbitrary|every|all)\b", about):
            facts.arbitrary.add(name)
        elif said or re.search(r"\b(the|call|denote|by) [\w -]*$", before):
            facts.described.add(name)
    return facts


def constant_in(sentence: str) -> list[str]:
    """The symbols that a constant is said to be free of."""
    return [
        name
        for found in CONSTANT_IN.finditer(sentence)
        for part in found[1].split("$")[1::2]
        for name in part.split(",")
    ]
