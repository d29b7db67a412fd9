"""The log of a simulator's runs: a CSV file that is whole after a kill at any moment."""

import codecs
import csv
import io
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .outputs import RESERVED, Row

# Text gets a leading ' if a spreadsheet would take it for a formula, a number, a date or a gap.
NOT_TEXT = re.compile(
    r"[=+\-@'#\s\d]|\.\d|((?i:nan|inf|infinity|true|false|null|n/a)|NA|None|)\s*\Z"
)


class OtherColumns(ValueError):
    """The file is not a log of these inputs."""


class Log:
    """Columns: the inputs, the outputs, "error" and "simulator". A finished run adds a line.

    In `rows`, outputs are floats or text, and the inputs are as they stand in the file.
    """

    def __init__(self, path: Path, inputs: list[str], label: str = "") -> None:
        self.path, self.inputs = path, inputs
        self.outputs: list[str] = []
        self.rows: list[Row] = []
        self._notes: list[str] = []  # the user's own columns, after "simulator"
        self._lines: list[dict[Any, str]] = []
        if path.exists() and (data := path.read_bytes()):
            self._read(data, label)

    def add(self, row: Row) -> None:
        """Write one run, and wait until it is on the disk. Call `rewrite` before the first."""
        line: dict[Any, str] = {
            name: _cell(value) for name, value in row.items() if name != "error" or value
        }
        line["simulator"] = _label(row["simulator"])
        self._lines.append(line)
        known = set(self._columns)
        new = [name for name in row if name not in known]
        self.outputs += new
        if not new and self.path.exists():
            _write(self.path, "a", _csv([[line.get(name, "") for name in self._columns]]))
        else:
            self.rewrite()

    def rewrite(self) -> None:
        columns = self._columns
        header = [_cell(name) for name in columns if isinstance(name, str)] + self._notes
        lines = ([line.get(name, "") for name in columns] for line in self._lines)
        replace(self.path, _csv([header, *lines]))

    def refuse(self, why: str, remedy: str) -> ValueError:
        return ValueError(f"{self.path} {why}. It was left as it is. {remedy}")

    @property
    def _columns(self) -> list[Any]:
        """A column of notes goes by its number, since its name may be empty or taken."""
        return [*self.inputs, *self.outputs, *RESERVED, *range(len(self._notes))]

    def _read(self, data: bytes, label: str) -> None:
        try:  # incrementally, since a kill may have cut the last character
            text = codecs.getincrementaldecoder("utf-8-sig")().decode(data)
        except UnicodeDecodeError:
            raise self.refuse("is not UTF-8 text", "Save it as CSV in UTF-8.") from None
        found = re.match(r'[^\r\n]*error"?([;\t])"?simulator', text)
        delimiter = found[1] if found else ","
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        lines = [(reader.line_num, line) for line in reader if "".join(line).strip()]
        first = lines.pop(0)[1] if lines else []
        end = first.index("simulator") + 1 if "simulator" in first else len(first)
        header, self._notes = list(map(_text, first[:end])), first[end:]
        n = len(self.inputs)
        is_log = sorted(header[:n]) == sorted(self.inputs) and header[-2:] == RESERVED
        if not is_log or len(set(header)) < len(header):
            raise OtherColumns(
                f"{self.path} is not a log of the inputs {self.inputs}: its first line holds "
                f"{first[:20]}. It was left as it is. A log starts with its header: the inputs, "
                "the outputs, error and simulator. Restore that, or name another file."
            )
        self.inputs, self.outputs = header[:n], header[n:-2]

        is_open = not text.endswith(("\n", "\r")) or text.count('"') % 2 == 1
        if is_open and lines:  # a kill cut the last line, or a spreadsheet left off its line end
            last = lines[-1][1]
            # A whole line has every cell, and the whole of the label that the other lines have.
            label = "".join(lines[0][1][end - 1 : end]) if len(lines) > 1 else _label(label)
            is_cut = len(last) < len(first) or (
                last[end - 1] != label and label.startswith(last[end - 1])
            )
            # A stray quotation mark swallows the lines below it. That is damage, and not a cut.
            holds_others = re.search(rf"{delimiter}{re.escape(label)}[{delimiter}\r\n]", last[-1])
            if is_cut and not holds_others:
                lines.pop()
        for number, line in lines:
            if delimiter != ",":  # such a spreadsheet may write a decimal comma
                line = [re.sub(r"\A(-?\d+),(\d+([eE][-+]?\d+)?)\Z", r"\1.\2", c) for c in line]
            if len(line) != len(first) or not line[end - 1]:
                raise self.refuse(f"is damaged at line {number}", "Mend that line, or delete it.")
            self._lines.append(cells := dict(zip(self._columns, line, strict=True)))
            row: Row = {name: _text(cells[name]) for name in [*self.inputs, *RESERVED]}
            for name in self.outputs:
                if cells[name] != "":
                    row[name] = self._output(cells[name], name, number)
            self.rows.append(row)

    def _output(self, cell: str, name: str, number: int) -> float | str:
        try:
            return float(cell)
        except ValueError:
            if cell.startswith("'") or not NOT_TEXT.match(cell):
                return _text(cell)
        raise self.refuse(
            f"has {cell!r} for {name} at line {number}",
            "Write it as a plain number, or put a ' before it if it is text.",
        )


def replace(path: Path, text: str) -> None:
    """Give a file new contents, all at once."""
    draft = path.with_name(path.name + ".part")
    _write(draft, "w", text)
    os.replace(draft, path)


def _write(path: Path, mode: str, text: str) -> None:
    with path.open(mode, encoding="utf-8", errors="replace", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _csv(lines: Iterable[list[str]]) -> str:
    def quoted(cell: str) -> str:  # `csv` would leave a lone carriage return bare
        return '"' + cell.replace('"', '""') + '"' if re.search('[,"\r\n]', cell) else cell

    return "".join(",".join(map(quoted, line)) + "\n" for line in lines)


def _cell(value: Any) -> str:
    is_number = isinstance(value, int | float)
    return f"'{value}" if not is_number and NOT_TEXT.match(str(value)) else str(value)


def _label(text: str) -> str:
    """A version such as 2 survives a spreadsheet as it is. One such as 2.10 would not."""
    return text if re.fullmatch(r"[1-9]\d{0,8}", text) else _cell(text)


def _text(cell: str) -> str:
    return cell.removeprefix("'")
