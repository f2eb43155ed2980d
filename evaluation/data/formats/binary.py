"""Workbooks and Parquet, whose libraries are optional extras."""

import io
from importlib import import_module
from typing import Any

from svmtune.evaluation.data.cells import is_number
from svmtune.evaluation.data.formats.grid import Purpose, table_from_rows
from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.names import find_sheet
from svmtune.evaluation.data.table import FileOptions, Table, spell, table_from_frame
from svmtune.evaluation.data.wording import names_of, quoted


def _import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as why:
        raise ValueError(
            f'This format needs the {extra} extra: run pip install ".[{extra}]" in your clone '
            "of svmtune, or save the data as CSV."
        ) from why


def read_parquet(content: bytes) -> Table:
    parquet = _import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return table_from_frame(file.read().to_pandas())
    except (import_module("pyarrow").ArrowException, OSError) as why:
        raise ValueError(f"The Parquet file cannot be read ({why}). Save it again.") from why


def read_workbook(content: bytes, options: FileOptions, purpose: Purpose) -> Table:
    calamine = _import_extra("python_calamine", "excel")
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == shown]
        if options.sheet is not None:
            names = [find_sheet(options.sheet, workbook.sheet_names)]
        can_merge = b"opendocument" not in content[:100]  # calamine reads no merged cells there
        grids = {
            name: _grid(workbook.get_sheet_by_name(name, load_merged_cells=can_merge))
            for name in names or workbook.sheet_names
        }
    except calamine.CalamineError as why:
        raise ValueError(f"The workbook cannot be read ({why}). Save it again, or as CSV.") from why
    name = _sheet_with_data(grids)
    # An error such as #DIV/0! is spelt out, as it would be in an exported text file.
    rows = (
        [cell.value if isinstance(cell, calamine.CellError) else spell(cell) for cell in row]
        for row in grids[name]
    )
    filled = ((number, row) for number, row in enumerate(rows, 1) if any(row))
    table = table_from_rows(filled, options, purpose, "row")
    if name != next(iter(grids)):
        table.notes.insert(0, f"Read the sheet {quoted(name)}; --sheet picks another.")
    return table


def _grid(sheet: Any) -> list[list[Any]]:
    """A sheet's values, in which a merged cell fills its range, unless it is a title or heading."""
    check_shape(sheet.height, sheet.width)
    grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top < len(grid) and left < len(grid[top]):
            value = grid[top][left]
            if left == right or any(isinstance(cell, int | float) for cell in grid[top]):
                for row in grid[top : bottom + 1]:
                    row[left : right + 1] = [value] * len(row[left : right + 1])
    return grid


def _sheet_with_data(grids: dict[str, list[list[Any]]]) -> str:
    """The one sheet that holds a table, as against notes, a legend or a small summary."""
    sizes = {name: _table_size(grid) for name, grid in grids.items()}
    largest = max(sizes, key=sizes.__getitem__)
    rivals = [name for name, size in sizes.items() if 10 * size > sizes[largest]]
    if len(rivals) > 1:
        raise ValueError(f"Several sheets hold a table: {names_of(rivals)}. Name one with --sheet.")
    return largest


def _table_size(grid: list[list[Any]]) -> int:
    """The cells in rows of several values; a legend, with two words to a row, has none."""
    rows = ([value for value in row if value != ""] for row in grid)
    return sum(
        len(row)
        for row in rows
        if len(row) > 2 or (len(row) == 2 and any(is_number(spell(value)) for value in row))
    )
