"""One module for each format. A file is recognised by its content, whatever its name."""

from itertools import islice
from pathlib import Path

from svmtune.evaluation.data.files import as_lines, read_bytes
from svmtune.evaluation.data.formats.arff import read_arff
from svmtune.evaluation.data.formats.binary import read_parquet, read_workbook
from svmtune.evaluation.data.formats.delimited import read_delimited
from svmtune.evaluation.data.formats.grid import Purpose
from svmtune.evaluation.data.formats.libsvm import looks_like_libsvm, read_libsvm
from svmtune.evaluation.data.formats.matlab import read_matlab
from svmtune.evaluation.data.table import FileOptions, Table


def read_file(path: Path, options: FileOptions, purpose: Purpose) -> Table:
    content = read_bytes(path)
    if not content:
        raise ValueError("The file is empty. Export it again.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, options, purpose)
    if content.startswith(b"MATLAB ") and b"MAT-file" in content[:20]:
        return read_matlab(content, options)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        table = read_parquet(content)
    else:
        lines = as_lines(content, options.encoding)
        stripped = (line.strip().lower() for line in lines)
        opening = list(islice((line for line in stripped if line and line[0] not in "%#"), 20))
        if opening and opening[0].startswith(("@relation", "@attribute")):
            table = read_arff(lines, purpose)
        elif looks_like_libsvm(opening):
            table = read_libsvm(lines)
        elif opening and opening[0].startswith(('{"', "[{", "<?xml", "<!doctype", "<html")):
            raise ValueError("The file is JSON, XML or a web page, not a table. Save it as CSV.")
        else:
            return read_delimited(lines, options, purpose)
    if options.transpose:
        raise ValueError("--transpose is only for text tables, workbooks and MATLAB files.")
    return table
