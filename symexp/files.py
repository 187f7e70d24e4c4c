"""Reading users' files, and writing ours so that a failure loses nothing."""

import os
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from symexp import limits
from symexp.errors import SymexpError

WESTERN = ("utf-8", "windows-1252", "latin-1")
# In GBK and Shift-JIS, half of a character can be a backslash. GB 18030 keeps the characters of both whole.
FOR_HOMEWORK = ("utf-8", "gb18030", "windows-1252", "latin-1")


def decode(content: bytes, encodings: Sequence[str] = WESTERN) -> str:
    """Text with Unix line ends, from UTF-16 with its mark, or else the first of the encodings that fits."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=list(encodings)).unicode_markup if content else ""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str], limit: int = limits.FILE_BYTES, encodings: Sequence[str] = WESTERN) -> str:
    try:
        with open(path, "rb") as file:
            content = file.read(min(limit, max(os.fstat(file.fileno()).st_size, limits.FILE_BYTES)) + 1)
    except (OSError, ValueError) as error:
        raise SymexpError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > limit:
        raise SymexpError(f"{path} is larger than the limit of {limit // 1_000_000} MB.")
    return decode(content, encodings)


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    text = unicodedata.normalize("NFC", read_text(path)).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ' It has curly quotes; TOML needs straight ones (").' if set(text) & set("“”‘’") else ""
        hint += " Put LaTeX in 'single quotes'." if "Unescaped" in str(error) or "hex value" in str(error) else ""
        raise SymexpError(f"{path} is not valid TOML: {error}.{hint}") from None


def refuse_to_overwrite(output: str | os.PathLike[str], inputs: Iterable[Path]) -> None:
    if os.path.exists(output) and any(path.exists() and path.samefile(output) for path in inputs):
        raise SymexpError(f"{output} is part of the input, so nothing is written there. Choose another name.")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its target first, so that a full disk or Ctrl-C leaves the old ones whole."""
    drafts = {path: path.with_name(f".symexp-{os.getpid()}-{count}.part") for count, path in enumerate(contents)}
    begun = []
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise SymexpError(f"Cannot write {path}: it is a folder.")
            if path.exists() and not os.access(path, os.W_OK):
                raise SymexpError(f"Cannot write {path}: it is read-only.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(draft, "wb") as file:
                begun.append(draft)
                if path.exists():  # Marks that were kept private stay so.
                    draft.chmod(path.stat().st_mode)
                file.write(contents[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise SymexpError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for draft in begun:
            draft.unlink(missing_ok=True)
