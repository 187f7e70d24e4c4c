"""Reading users' files, and writing ours so that a failure loses nothing."""

import os
import shutil
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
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


def write_files(contents: Mapping[Path, bytes], removed: Iterable[Path] = ()) -> None:
    """Write some files and remove others, all together or not at all, despite a full disk, a locked file or Ctrl-C."""
    targets = [*removed, *contents]  # Where letter case does not count, a file may be among both.
    drafts, copies = (
        {path: path.with_name(f".symexp-{os.getpid()}-{count}.{ending}") for count, path in enumerate(targets)}
        for ending in ("part", "old")
    )
    changed = list[Path]()
    try:
        for path in targets:
            _prepare(path, drafts[path], contents.get(path))
            if targets[1:] and path.exists():
                _keep(path, copies[path])
        for path in targets:
            changed.append(path)
            if drafts[path].exists():
                drafts[path].replace(path)
            else:
                path.unlink(missing_ok=True)
    except BaseException as error:
        for done in changed[::-1] if targets[1:] else ():
            _restore(done, copies, is_new=not drafts[done].exists())
        if isinstance(error, OSError):
            hint = " If another program has it open, close it there." * (
                isinstance(error, PermissionError) and bool(changed)
            )
            raise SymexpError(f"Cannot write {path}: {error.strerror}.{hint}") from None
        raise
    finally:
        for spare in (*drafts.values(), *copies.values()):
            with suppress(OSError):
                spare.unlink()


def _prepare(path: Path, draft: Path, content: bytes | None) -> None:
    if content is None:
        return
    if path.is_dir():
        raise SymexpError(f"Cannot write {path}: it is a folder.")
    if path.exists() and not os.access(path, os.W_OK):
        raise SymexpError(f"Cannot write {path}: it is read-only.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(draft, "wb") as file:
        if path.exists():  # Marks that were kept private stay so.
            draft.chmod(path.stat().st_mode)
        file.write(content)


def _keep(path: Path, copy: Path) -> None:
    try:
        os.link(path, copy)
    except OSError:  # Not every file system has links.
        shutil.copy2(path, copy)


def _restore(path: Path, copies: dict[Path, Path], is_new: bool) -> None:
    """Put back what was there. If even that fails, its copy is left on the disk."""
    try:
        if is_new and copies[path].exists():
            copies[path].replace(path)
        elif is_new:
            path.unlink(missing_ok=True)
    except OSError:
        if not path.exists() or not copies[path].exists() or not path.samefile(copies[path]):
            del copies[path]
