"""From a file to its prose, mathematics and headings.

source.py holds the text, and markdown.py blanks what a Markdown page does not show. tokens.py cuts the rest into
TeX's tokens, macros.py expands them, and segments.py finds where the mathematics is.
"""

from collections.abc import Iterable

from symexp.homework.document.macros import Expander, Macro, Omission
from symexp.homework.document.segments import OwnModel, Prose, Segment, segments
from symexp.homework.document.source import Source


def read_document(
    sources: Iterable[Source], macros: dict[str, Macro] | None = None
) -> tuple[list[Segment], list[Omission]]:
    """The segments of a document, and what could not be reached."""
    expander, parts = Expander(macros), list[Segment]()
    for source in sources:
        own = [*segments(expander.expand(source), expander.omissions), Prose("\n\n")]
        parts += [OwnModel(source.model), *own, OwnModel("")] if source.model else own
    return parts, list(dict.fromkeys(expander.omissions))
