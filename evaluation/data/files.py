"""From a path to its bytes, unpacked, and from bytes to lines of text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from svmtune.evaluation.data.limits import check_limit, check_unpacking
from svmtune.evaluation.data.wording import names_of, quoted

COMPRESSION_ENDINGS = (".gz", ".bz2", ".xz", ".zip")
FORMAT_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".libsvm", ".svm", ".svmlight"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", ".mat"),
)

_STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_CHUNK = 16_000_000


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
        for signature, open_stream in _STREAMS.items():
            if content.startswith(signature):
                content = _from_stream(content, open_stream)
                break
        if content.startswith(b"PK\x03\x04"):
            return _from_archive(content)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as why:
        raise ValueError(f"The file cannot be unpacked ({why}). Copy or save it again.") from why
    return content


def _from_stream(content: bytes, open_stream: Any) -> bytes:
    packed = io.BytesIO(content)
    with open_stream(packed) as stream:
        # It is measured before it is held, so a bomb costs one chunk of memory.
        while stream.read(_CHUNK):
            check_unpacking(stream.tell(), packed.tell())
        stream.seek(0)
        return stream.read()


def _from_archive(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_unpacking(size, len(content))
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
        with archive.open(tables[0]) as member:
            return member.read(size + 1)  # unbounded, it would unpack past the declared size


def as_lines(content: bytes, encoding: str | None) -> list[str]:
    import chardet

    encoding = encoding or str(
        chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]
    )
    try:
        lines = [line.lstrip("\ufeff") for line in io.TextIOWrapper(io.BytesIO(content), encoding)]
        if any("\0" in line for line in lines):
            raise UnicodeError("it holds NUL characters")
    except (UnicodeError, LookupError) as why:
        raise ValueError(
            "The file is not text" + f" in {quoted(encoding)} ({why})" * (encoding != "None") + ". "
            "Name its encoding with --encoding, or save it as CSV."
        ) from why
    return lines or [""]
