"""The assistant's page: the spread of marks, the commonest mistakes, and the queue for review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean, median

from symexp.homework.grade.assignment import Assignment
from symexp.homework.grade.paper import Paper, Query, figure
from symexp.render import document as d

BANDS, BAR, MOST_MISTAKES = 10, 40, 5


def headline(papers: Sequence[Paper]) -> str:
    totals, queued = [paper.total for paper in papers], sum(bool(paper.review) for paper in papers)
    middle = f"mean {mean(totals):.2f} and median {figure(median(totals))} of {figure(papers[0].points)}"
    return f"{len(papers)} student{'s' * (len(papers) > 1)}, {middle}. {queued} for review."


def summary(assignment: Assignment, papers: Sequence[Paper]) -> d.Document:
    blocks: list[d.Block] = [d.Heading("Spread of marks"), _spread(papers), _by_question(assignment, papers)]
    blocks += [d.Heading("Commonest mistakes"), _mistakes(assignment, papers), d.Heading("For review"), *_queue(papers)]
    if late := [paper.student for paper in papers if paper.late]:
        blocks += [d.Heading("Handed in late"), d.words("; ".join(late) + ". No marks are taken off for it.")]
    return d.Document(assignment.title, blocks, headline(papers))


def _spread(papers: Sequence[Paper]) -> d.Table:
    points = papers[0].points
    counts = Counter(int(BANDS * paper.total / points + 1e-9) for paper in papers)
    rows: list[list[str | d.Block]] = [
        [
            f"{points * band / BANDS:.4g}" + f" to under {points * (band + 1) / BANDS:.4g}" * (band < BANDS),
            str(counts[band]),
            d.words("█" * -(-BAR * counts[band] // max(counts.values())), tone="filled"),
        ]
        for band in range(BANDS, -1, -1)
    ]
    return d.simple_table(["Total", "Students", ""], rows, [2, 1, 6])


def _by_question(assignment: Assignment, papers: Sequence[Paper]) -> d.Table:
    rows = []
    for place, question in enumerate(assignment.questions):
        marks = [paper.answers[place].marks for paper in papers]
        full, none = marks.count(question.points), marks.count(0)
        counts = [full, len(marks) - full - none, none, sum(bool(paper.answers[place].queries) for paper in papers)]
        rows.append([question.name, figure(question.points), f"{mean(marks):.2f}", *map(str, counts)])
    return d.simple_table(["Question", "Points", "Mean", "Full", "Partial", "None", "For review"], rows, [1] * 7)


def _mistakes(assignment: Assignment, papers: Sequence[Paper]) -> d.Block:
    rows = []
    for place, question in enumerate(assignment.questions):
        causes = Counter(mistake for paper in papers for mistake in paper.answers[place].mistakes)
        for code, count in Counter(code for code, _ in causes.elements()).most_common(MOST_MISTAKES):
            usual = next(cause for (own, cause), _ in causes.most_common() if own == code)
            rows.append([question.name, code, str(count), usual])
    header = ["Question", "Mistake", "Students", "Most often"]
    return d.simple_table(header, rows, [1, 2, 1, 6]) if rows else d.words("No slips were found.")


def _queue(papers: Sequence[Paper]) -> Iterator[d.Block]:
    rows: list[list[list[d.Block]]] = []
    for paper in papers:
        whole = [("all", paper.total, paper.points, paper.queries)]
        for name, marks, points, queries in whole + [(x.question, x.marks, x.points, x.queries) for x in paper.answers]:
            if queries:
                cells = [paper.student, name, f"{figure(marks)} of {figure(points)}"]
                rows.append([[d.words(cell)] for cell in cells])
                rows[-1].append([block for query in queries for block in _shown(query)])
    if not rows:
        yield d.words("Nothing needs a look.")
        return
    yield d.words("These marks are provisional. Put your own in overrides.toml, and run again.")
    yield d.Table([[d.words(x, tone="strong")] for x in ("Student", "Question", "So far", "Why")], rows, [2, 1, 1, 7])


def _shown(query: Query) -> Iterator[d.Block]:
    for text, tone in ((str(query), "unchecked"), (query.line, "code"), (query.detail, "quiet")):
        if text:
            yield d.words(text, tone=tone)
