"""TeX, HTML and Markdown, from the Jinja2 templates. Each format has one filter that keeps text as text."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from symexp.language.latex import OPERATORS
from symexp.render import document as d
from symexp.render.breaking import pieces
from symexp.render.tex_text import tex_text
from symexp.render.unicode_math import unicode_math

# Braces belong to TeX, so its template has other marks.
TEX_MARKS = {
    "variable_start_string": "<<", "variable_end_string": ">>",
    "block_start_string": "<%", "block_end_string": "%>",
    "comment_start_string": "<#", "comment_end_string": "#>",
}  # fmt: skip


def markdown_text(text: str) -> str:
    # Jupyter finds formulas before it reads backslashes, so a dollar sign goes in an element of its own.
    escaped = re.sub(r"[\\`*_\[\]<>#|~&$]", lambda found: f"&#{ord(found[0])};", _one_line(text))
    return escaped.replace("&#36;", "<span>&#36;</span>")


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x20\x7f]+", " ", unicodedata.normalize("NFC", text))


def _with_marks(latex: str, mark: str) -> str:
    """LaTeX that needs no macro of ours. What is filled in is put in the place of the `%s` in the mark."""
    while (start := latex.find(r"\filledin{")) >= 0:
        depth, end = 0, start
        for brace in re.finditer("[{}]", latex[start:]):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                end = start + brace.end()
                break
        latex = latex[:start] + mark % latex[start + 9 : end] + latex[end:]
    return latex


def markdown_math(latex: str) -> str:
    """What GitHub, Jupyter and TeX all take, without the characters that a table or a tag would take for its own."""
    latex = _with_marks(latex, r"\boxed%s").replace(r"\operatorname", r"\mathrm").replace(r"\|", r"\Vert ")
    return latex.replace("|", r"\vert ").replace("<", r"\lt ").replace(">", r"\gt ").strip()


@lru_cache(maxsize=2048)  # A class writes the same steps over and over.
def mathml(latex: str) -> Markup:
    """Browsers draw MathML by themselves, with no script and no network."""
    from latex2mathml.converter import convert

    # The converter sets no limits under a sum, and no space after a function's name.
    latex = re.sub(r"(\\(?:sum|prod))\s*(?=_)", r"\1\\limits", _with_marks(latex, r"{\color{#0f9494}\underline%s}"))
    latex = re.sub(rf"(\\(?:{'|'.join(OPERATORS)}))(?![a-z])(?!\s*(?:\(|\\left|\\Big|[_^]))", r"\1\\,", latex)
    return Markup(convert(latex.replace(":=", r"\coloneq ")).replace('display="inline"', 'displaystyle="true"'))


@cache
def _environment(ending: str) -> jinja2.Environment:
    marks: dict[str, Any] = TEX_MARKS if ending == "tex" else {}
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: files("symexp_templates").joinpath(name).read_text(encoding="utf-8")),
        autoescape=ending == "html",
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        **marks,
    )
    environment.filters |= {
        "tex": lambda text: tex_text(_one_line(text)),
        "md": markdown_text,
        "md_math": markdown_math,
    }
    environment.filters |= {"mathml": mathml, "unicode": unicode_math}
    environment.globals |= {"pieces": pieces, "smallest": d.SMALLEST_TYPE, "margin": d.MARGIN, "padding": d.PADDING}
    return environment


def fill_template(document: d.Document, ending: str, fragment: bool = False) -> str:
    """A fragment is the body alone, to go inside somebody else's page."""
    text = _environment(ending).get_template(f"document.{ending}.j2").render(document=document, fragment=fragment)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
