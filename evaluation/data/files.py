"""From a path to its bytes, unpacked, and from bytes to lines of text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from svmtune.evaluation.data.limits import LIMITS, check_limit
from svmtune.evaluation.data.wording import names_of, quoted

COMPRESSION_ENDINGS = (".gz", ".bz2", ".xz", ".zip")
FORMAT_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".libsvm", ".svm", ".svmlight"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq"),
)

_STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_READ_UNCHECKED = 200_000_000


def is_documentation(name: str) -> bool:
    """Whether a file that lies beside data is of a kind that never holds any."""
    path = PurePosixPath(name.lower())
    return path.name.split(".")[0] in (
        *("readme", "license", "licence", "copying", "citation", "changelog", "notes"),
        *("makefile", "index", "manifest", "codebook"),
    ) or path.suffix not in ("", ".train", ".test", ".t", *FORMAT_ENDINGS, *COMPRESSION_ENDINGS)


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is compressed. A workbook stays the archive that it is."""
    check_limit("bytes unpacked", path.stat().st_size, "The file")
    content = path.read_bytes()
    try:
        if content.startswith(b"PK\x03\x04"):
            return _from_archive(content)
        for signature, open_stream in _STREAMS.items():
            if content.startswith(signature):
                with open_stream(io.BytesIO(content)) as stream:
                    return _read_within_limit(stream)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as why:
        raise ValueError(f"The file cannot be unpacked ({why}). Copy or save it again.") from why
    return content


def _read_within_limit(stream: IO[bytes]) -> bytes:
    content = stream.read(min(_READ_UNCHECKED, LIMITS["bytes unpacked"]))
    # Seeking measures the rest without holding it in memory.
    size = stream.seek(LIMITS["bytes unpacked"] + 1)
    check_limit("bytes unpacked", size, "The file")
    if size == len(content):
        return content
    stream.seek(0)
    return stream.read()


def _from_archive(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_limit("bytes unpacked", sum(f.file_size for f in archive.infolist()), "The file")
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            return content
        files = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
        files = [name for name in files if not PurePosixPath(name).name.startswith(".")]
        tables = [name for name in files if not is_documentation(name)] or files
        if len(tables) != 1:
            raise ValueError(
                f"The archive holds {len(tables)} files ({names_of(tables)}). "
                "Unpack it, and name a file or the folder."
            )
        return archive.read(tables[0])


@dataclass(frozen=True)
class Text:
    """A text file's lines, which can be gone through more than once."""

    content: bytes
    encoding: str

    def __iter__(self) -> Iterator[str]:
        try:
            for line in io.TextIOWrapper(io.BytesIO(self.content), self.encoding):
                if "\0" in line:
                    raise UnicodeError("it holds NUL characters")
                yield line.removeprefix("\ufeff")
        except (UnicodeError, LookupError) as why:
            raise ValueError(
                f"The file is not text in the encoding {quoted(self.encoding)} ({why}). "
                "Name its encoding with --encoding, or save it as CSV."
            ) from why


def as_text(content: bytes, encoding: str | None) -> Text:
    import chardet

    return Text(
        content,
        encoding
        or str(
            chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)[
                "encoding"
            ]
        ),
    )
