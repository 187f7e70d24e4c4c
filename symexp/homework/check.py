"""Checking a document, problem by problem, under the model that is given or the one that each problem declares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from symexp.family import catalog
from symexp.homework.declare.letters import has_theta_for_a_chance
from symexp.homework.declare.opening import opened
from symexp.homework.document import read_document
from symexp.homework.document.macros import Macro, Omission
from symexp.homework.document.segments import ModelChange, OwnModel, Segment
from symexp.homework.document.source import Source
from symexp.homework.following import MISHAPS, Follower
from symexp.homework.judge.benches import Benches
from symexp.homework.judge.judge import Judge
from symexp.homework.marking import Marker
from symexp.homework.problems import Problem, problems
from symexp.homework.report import Report, Setting
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Law, NamedLaw, Scope
from symexp.homework.scope.usage import PROBABILITIES, Usage
from symexp.homework.step import Step
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import letters_in
from symexp.homework.syntax.printing import written
from symexp.language import nodes as n
from symexp.language.names import name_latex, root_name

FROM_THE_PAGE = "from the page"
VARIABLE = "A cell was not checked: only the running notebook knows its model, {}. Give that as the model."


@dataclass(frozen=True)
class Subject:
    """A model to check against, and the name that a report gives it."""

    name: str
    benches: Benches
    usual: Benches | None = None  # For a built-in that has usual parameters beside the natural ones that it names.


Loader = Callable[[str], Subject]


def check(
    sources: Sequence[Source],
    subject: Subject | None,
    load: Loader,
    macros: dict[str, Macro] | None = None,
    seed: int = 0,
) -> Report:
    """`load` gives the model that a comment in the text names."""
    parts, omissions = read_document(sources, macros)
    steps, settings = list[Step](), list[Setting]()
    for given, section in _sections(parts, subject, load, omissions):
        for setting, own in _marked(problems(section, _words(given)), given, load, seed):
            steps += own
            settings += [setting] * bool(own)
    return Report(
        ", ".join(dict.fromkeys(setting.model for setting in settings)) or (subject.name if subject else FROM_THE_PAGE),
        sorted(steps, key=lambda step: step.cell or 0) if any(x.model for x in sources) else steps,
        [omission.note for omission in omissions],
        sources[0].name if sources else "",
        not any(omission.may_hold_steps for omission in omissions),
        problems=settings,
    )


def mark(parts: Sequence[Segment], subject: Subject) -> tuple[Problem, list[Step]]:
    """Some segments as one problem, and its steps, all under one model in the parameters that it names."""
    whole = problems(parts, _words(subject), is_one=True)
    marked = _marked(whole, replace(subject, usual=None), lambda _: subject, 0)
    return whole[0] if whole else Problem("", [], Usage()), [step for _, steps in marked for step in steps]


def _words(subject: Subject | None) -> set[str]:
    family = subject.benches.declared.family if subject else None
    return {*family.arrays.shapes, *family.labels, *family.notation.letters} if family else set()


def _marked(
    found: Sequence[Problem], given: Subject | None, load: Loader, seed: int
) -> Iterator[tuple[Setting, list[Step]]]:
    before, judges = None, dict[Benches | None, Judge]()
    for problem in found:
        subject = given or ((name := _guessed_model(problem)) and load(name)) or None
        benches = subject and (
            subject.usual if subject.usual and _is_in_usual_letters(problem, subject.usual) else subject.benches
        )
        judge = judges.get(benches) or judges.setdefault(benches, Judge(benches, seed))
        try:
            scope = opened(problem.chains, problem.usage, judge.model, given is not None, before)
        except MISHAPS:
            scope = Scope(problem.usage, judge.model, given is not None)
        follower = Follower(scope, judge)
        taken = list(follower.follow(problem.chains))
        before = follower.scope
        steps = list(Marker(taken, before, judge).steps())
        yield _setting(problem, subject.name if subject else FROM_THE_PAGE, before, steps), steps


def _guessed_model(problem: Problem) -> str:
    """A column of Figure 1, for a page that uses its A, Z or T before it declares anything."""
    usage = problem.usage
    for chain in problem.chains:
        head = chain.equated
        declares = any(sign.text == "sim" for sign in chain.signs) or (
            head and head.fence and not head.under and head.item.text in {*PROBABILITIES, "f"}
        )
        letters = {item.text for side in chain.sides for item in side} if chain.signs else set()
        if declares or (head and head.item.text in "AZT" and chain.inline and "h" not in usage.letters):
            return ""
        if (
            letters & {"A", "Z", "T"}
            and {"A", "T"} & usage.before_brackets
            and usage.letters & {"theta", "eta"}
            and usage.letters & {"A", "Z"}
        ):
            present = {letter.lower() for letter in usage.letters}
            return catalog.FIGURE_1[({"x", "y"} <= present) + 2 * bool(present & {"u", "z"} & usage.letters)]
    return ""


def _is_in_usual_letters(problem: Problem, usual: Benches) -> bool:
    family, letters = usual.declared.family, problem.usage.letters
    if has_theta_for_a_chance(problem.usage, family):
        return True
    # Weights π are left free in natural letters, as a Lagrangian needs them.
    is_a_chance = any(x.name == "pi" and isinstance(x.domain, n.Interval) for x in family.usual)
    own = {root_name(x.name) for x in family.usual} & letters - {"p", "pi" * (not is_a_chance)}
    own |= {"p"} & problem.usage.alone
    natural = {
        family.theta.text,
        *(x.name.partition("_")[0] for x in family.parameters),
        *family.notation.letters - {"p", "n"},
    }
    natural -= problem.usage.summed
    has_gradient = any(item.is_symbol("nabla") for chain in problem.chains for side in chain.sides for item in side)
    return not own & _defined_letters(problem) and (
        bool(own & {root_name(x.name) for x in family.usual}) or not (natural & letters or has_gradient)
    )


def _defined_letters(problem: Problem) -> set[str]:
    """After m = 1/λ, the line λ = 1/m only turns that round, and defines nothing."""
    built_from: dict[str, set[str]] = {}
    for chain in problem.chains:
        if chain.equated and (head := chain.head) and not (head.item.lower or head.item.accent or head.fence):
            letters = letters_in(chain.sides[1])
            is_turned_round = any(head.item.text in built_from.get(x, ()) for x in letters)
            if letters and not (is_turned_round or _is_from_natural_parameters(chain)):
                built_from.setdefault(head.item.text, set(letters))
    return set(built_from)


def _is_from_natural_parameters(chain: Chain) -> bool:
    """Whether it claims to give a usual parameter back, and is no name of the writer's own."""
    is_introduced = Cue.DEFINING.search(chain.sentence) and not chain.sentence.endswith(".")
    return bool(Cue.NATURAL.search(chain.sentence)) and not is_introduced


def _setting(problem: Problem, model: str, scope: Scope, steps: Sequence[Step]) -> Setting:
    """What the problem's model and letters were taken to be."""
    own = sorted((law for law in scope.laws if not law.is_earlier), key=lambda law: not law.source[1:])
    laws = [written(law.source) if law.source[1:] else _in_words(law) for law in own]
    letters = {kind: found for kind, found in _letters(scope).items() if found}
    return Setting(problem.title, steps[0].line if steps else 0, model, laws, letters)


def _letters(scope: Scope) -> dict[str, list[str]]:
    present = scope.usage.letters
    kinds = {
        "random": [x for x in scope.variables if x in present or x in scope.aliases.values()],
        "parameters": sorted(scope.parameters & present),
        "data": sorted({scope.aliases.get(x, x) for x in scope.usage.data} - scope.variables.keys() - scope.parameters),
    }
    return {
        **{kind: [*map(name_latex, names)] for kind, names in kinds.items()},
        "normaliser": [written([x.head.item]) for x in scope.definitions.values() if x.normalises and not x.is_earlier],
        "the same": [f"{name_latex(x)} = {name_latex(y)}" for x, y in scope.aliases.items() if x in present],
    }


def _in_words(law: Law) -> str:
    named = law.formula
    assert isinstance(named, NamedLaw)
    return rf"{written(law.source)} \sim \mathrm{{{named.name}}}({', '.join(map(written, named.arguments))})"


def _sections(
    parts: Sequence[Segment], given: Subject | None, load: Loader, omissions: list[Omission]
) -> list[tuple[Subject | None, list[Segment]]]:
    """The segments under each model. A notebook cell that names its own stands apart from the text around it."""
    current = around = list[Segment]()
    sections = [(given, current)]
    for part in parts:
        match part:
            case ModelChange(name):
                sections.append((load(name), current := []))
                around = current
            case OwnModel(""):
                current = around
            case OwnModel(name) if name in catalog.names() or catalog.is_path(name):
                sections.append((load(name), current := []))
            case OwnModel(name) if given is None:
                current = []
                omissions.append(Omission(VARIABLE.format(name[:80])))
            case _:
                current.append(part)
    return sections
