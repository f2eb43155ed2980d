"""One module for each format. A file is recognised by its content, whatever its name."""

from itertools import islice
from pathlib import Path

from svmtune.evaluation.data.files import as_text, read_bytes
from svmtune.evaluation.data.formats.arff import read_arff
from svmtune.evaluation.data.formats.binary import read_parquet, read_workbook
from svmtune.evaluation.data.formats.delimited import read_delimited
from svmtune.evaluation.data.formats.grid import Purpose
from svmtune.evaluation.data.formats.libsvm import looks_like_libsvm, read_libsvm
from svmtune.evaluation.data.table import FileOptions, Table


def read_file(path: Path, options: FileOptions, purpose: Purpose) -> Table:
    content = read_bytes(path)
    if not content:
        raise ValueError("The file is empty. Export it again.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, options, purpose)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        _refuse_transposing(options, "Parquet")
        return read_parquet(content)
    text = as_text(content, options.encoding)
    lines = (line.strip() for line in text)
    opening = list(islice((line for line in lines if line and line[0] not in "%#"), 20))
    if opening and opening[0].lower().startswith(("@relation", "@attribute")):
        _refuse_transposing(options, "ARFF")
        return read_arff(text, purpose)
    if looks_like_libsvm(opening):
        _refuse_transposing(options, "LIBSVM")
        return read_libsvm(text)
    if opening and opening[0].lower().startswith(('{"', "[{", "<?xml", "<!doctype", "<html")):
        raise ValueError("The file is JSON, XML or a web page, not a table. Save the data as CSV.")
    return read_delimited(text, options, purpose)


def _refuse_transposing(options: FileOptions, format_name: str) -> None:
    if options.transpose:
        raise ValueError(f"--transpose is for text tables and workbooks, not for {format_name}.")
