r"""One student's documents, copied to a folder of their own so that \input can reach nothing else."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from symexp import limits
from symexp.errors import SymexpError
from symexp.files import decode
from symexp.homework.document.source import ENDINGS, Source, sources
from symexp.homework.grade.download import Download, Entry

INCLUDE = re.compile(r"^[^%\n]*?\\(?:input|include|subfile)\s*\{([^}\n]{1,200})\}", re.MULTILINE)


class Unpacked:
    def __init__(self, download: Download, entries: Sequence[Entry], folder: Path) -> None:
        self.troubles: list[str] = []
        self.others: list[str] = []  # The names of files that are not text.
        self._folder, self._texts = folder, dict[Path, str]()
        self._bytes_left, self._files_left = limits.FILE_BYTES, limits.INCLUDED_FILES
        self._take(download, entries, folder, inside_zip=False)

    def documents(self) -> list[list[Source]]:
        """Each file that is not just a part of another."""
        included = {
            (path.parent / name).with_suffix(".tex")
            for path, text in self._texts.items()
            for name in INCLUDE.findall(text)
            if Path(name).name and Path(name).stem != path.stem
        }
        found = []
        for path, text in self._texts.items():
            if path.suffix.lower() in ENDINGS and path not in included:
                try:
                    found.append(sources(text, path.relative_to(self._folder).as_posix(), path.parent))
                except SymexpError as error:
                    self.troubles.append(str(error).rstrip("."))
        return found

    def _take(self, download: Download, entries: Sequence[Entry], folder: Path, inside_zip: bool) -> None:
        for entry in entries:
            ending, path = entry.path.suffix.lower(), folder / entry.path
            try:
                if entry.fault:
                    raise SymexpError(f"{entry.path.name} {entry.fault}")
                if ending in (*ENDINGS, ".sty"):
                    self._copy(self._read(download, entry), path)
                elif ending == ".zip" and not inside_zip:
                    self._take_zip(self._read(download, entry), path)
                elif entry.key:
                    self.others.append(entry.path.name)
            except SymexpError as error:
                self.troubles.append(str(error).rstrip("."))
            except OSError:
                self.troubles.append(f"{entry.path.name} has a name that cannot be used")
            if self._files_left < 0:
                return

    def _read(self, download: Download, entry: Entry) -> bytes:
        self._files_left -= 1
        if self._files_left < 0:
            raise SymexpError(f"it has more than the limit of {limits.INCLUDED_FILES} files of text")
        content = download.read(entry, self._bytes_left)
        self._bytes_left -= len(content)
        return content

    def _copy(self, content: bytes, path: Path) -> None:
        if path in self._texts:
            raise SymexpError(f"there are two files called {path.name}, and only the first was read")
        if b"\0" in content and not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise SymexpError(f"{path.name} is not text")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self._texts[path] = decode(content)

    def _take_zip(self, content: bytes, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        with closing(Download(path)) as inner:
            self._take(inner, inner.entries(), path.with_suffix(""), inside_zip=True)
