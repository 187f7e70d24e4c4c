"""Which writer makes which kind of file, and the base class of every result that can show itself."""

import os
from pathlib import Path

from symexp.errors import SymexpError, require_known
from symexp.files import write_files
from symexp.render.document import Document

ENDINGS = ("pdf", "tex", "png", "svg", "html", "md")
PICTURE_ENDINGS = ("png", "pdf", "svg")
ENGINES = ("typst", "latex")


def ending_of(path: Path, allowed: tuple[str, ...] = ENDINGS) -> str:
    ending = path.suffix.lower().lstrip(".")
    if ending not in allowed:
        raise SymexpError(f"The name {path} must end in one of .{' .'.join(allowed)}.")
    return ending


def answers_beside(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-answers")


def render(document: Document, ending: str, engine: str = "typst", fragment: bool = False) -> bytes:
    """Each writer is imported only when it is wanted, since the imports take longer than the writing."""
    require_known("engine", engine, ENGINES)
    if fragment and ending != "tex":
        raise SymexpError("A fragment is LaTeX, so its name must end in .tex.")
    if engine == "latex" and ending in ("png", "svg"):
        raise SymexpError(f"The LaTeX engine makes PDF only. The default engine makes .{ending}.")
    if engine == "typst" and ending in ("pdf", "png", "svg"):
        from symexp.render.typst_engine import compile_document

        return compile_document(document, ending)
    from symexp.render.markup import fill_template
    from symexp.render.tex_text import with_stand_ins

    if ending == "pdf":
        from symexp.render.latex_engine import compile_source

        return compile_source(fill_template(document, "tex"))
    text = fill_template(document, ending, fragment)
    return (with_stand_ins(text) if ending == "tex" else text).encode()


class Shown:
    """A result that prints readably, displays itself in a notebook, and can be saved."""

    def document(self) -> Document:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str], engine: str = "typst") -> None:
        """Write it to a .pdf, .tex, .png, .svg, .html or .md file."""
        write_files({Path(path): render(self.document(), ending_of(Path(path)), engine)})

    def __repr__(self) -> str:
        from symexp.render.terminal import as_text

        return as_text(self.document())

    def _repr_markdown_(self) -> str | None:
        from symexp.render.markup import fill_template

        return fill_template(self.document(), "md", fragment=True)
