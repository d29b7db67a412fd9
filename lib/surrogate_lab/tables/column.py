"""A column that pandas left as text: to numbers, dates or labels, with a note for each change."""

import re
import unicodedata

import numpy as np
import pandas as pd

from . import dates
from .errors import TableError
from .grid import TOP_ROWS
from .spelling import DEBIT, FLAGGED, MISSING, NUMBER, UNIT, is_gap, is_number, respelled

NUMBER_START = re.compile(r"\n[-+−($€£¥.,\d]")


class Column:
    """A column as its distinct spellings, in order of appearance, and each row's index to them."""

    def __init__(
        self, name: str, cells: pd.Series, rows: np.ndarray, missing: set[str], notes: list[str]
    ) -> None:
        self.name, self.rows, self.notes = name, rows, notes
        self.codes, spellings = pd.factorize(cells.to_numpy(dtype=object, na_value=""))
        stripped = map(str.strip, spellings.tolist())
        self.spellings = ["" if text in missing else text for text in stripped]
        self.unit = ""
        self.filled: list[str] = []  # the spellings that are no gaps, if any may be a number
        if NUMBER_START.search("\n" + "\n".join(self.spellings)):  # one search rules out most text
            self.filled = [text for text in self.spellings if not is_gap(text)]
            if any(map(is_number, self.filled[:TOP_ROWS])):
                self._make_plain()

    def cell(self, text: str) -> str:
        """The first place where `text` stands, for a message."""
        row = self.rows[np.argmax(self.codes == self.spellings.index(text))]
        return f"row {row} of column {self.name!r} holds {text[:40]!r}"

    def count(self, texts: list[str]) -> int:
        """The number of rows that hold one of `texts`."""
        return int(pd.Index(self.spellings).isin(texts)[self.codes].sum())

    def marks(self, allowed: str) -> list[str]:
        """The decimal marks with which the whole column is numbers."""
        if not self.filled and not all(text in MISSING or text in "-." for text in self.spellings):
            return []
        marks = [mark for mark in allowed if all(map(NUMBER[mark].fullmatch, self.filled))]
        return marks[:1] if self.unit in ("$", "£", "¥") else marks

    def numbers(self, mark: str) -> pd.Series:
        filled = set(self.filled)
        plain = "\n".join(text if text in filled else "nan" for text in self.spellings)
        values = np.array(respelled(plain, mark).split("\n"), dtype=float)
        if np.isinf(values).any():
            raise TableError(f"{self.cell(self.spellings[np.isinf(values).argmax()])}: too large.")
        if gaps := sorted(set(self.spellings) - filled - {""}):
            self.notes.append(f"In {self.name!r}, {' and '.join(map(repr, gaps))} marks a gap.")
        return pd.Series(values[self.codes])

    def dates_or_labels(self, allowed: str) -> pd.Series:
        if (found := self._dates()) is not None:
            return found
        if self.filled:
            self._refuse_strays(allowed)
        texts = (unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in self.spellings)
        labels = [None if text in MISSING else text for text in texts]
        return pd.Series(np.array(labels, dtype=object)[self.codes])

    def _make_plain(self) -> None:
        """Respell (12.5) as -12.5, and drop a unit that all numbers share or a flag on some."""
        debits = filter(None, (DEBIT.fullmatch(t) for t in self.filled if t[-1] in ")-"))
        if all(map(is_number, self.filled)):
            self._respell({match[0]: f"-{match[1] or match[2]}" for match in debits})
        if match := UNIT.fullmatch(self.filled[0]):
            unit = match[1] or match[2]
            bare = {text: text.replace(unit, "", 1).strip() for text in self.filled if unit in text}
            others = (text for text in self.filled if text not in bare)
            if all(map(is_number, bare.values())) and not any(map(is_number, others)):
                self.unit = unit
                self._respell(bare)
        flagged = {match[0]: match[1] for match in map(FLAGGED.fullmatch, self.filled) if match}
        if len(flagged) < len(self.filled):
            self._respell(flagged)

    def _respell(self, changes: dict[str, str]) -> None:
        if changes:
            old, new = next(iter(changes.items()))
            self.notes.append(f"In {self.name!r}, {old!r} was read as {new}, and others likewise.")
            self.spellings = [changes.get(text, text) for text in self.spellings]
            self.filled = [changes.get(text, text) for text in self.filled]

    def _refuse_strays(self, allowed: str) -> None:
        """Stop at a few stray cells in a column of numbers. With many, the column is text."""
        misfits = [[t for t in self.filled if not NUMBER[mark].fullmatch(t)] for mark in allowed]
        strays = min(misfits, key=self.count)
        bad, total = self.count(strays), self.count(self.filled)
        if bad < total / 2 and bad <= max(3, total / 10):
            kind = "has another decimal mark or unit" if is_number(strays[0]) else "is not a number"
            more = f" ({bad:,} such cells)" if bad > 1 else ""
            raise TableError(
                f"{self.cell(strays[0])}, which {kind}, among {total - bad:,} numbers{more}. "
                f"Correct the cell, or set missing to {strays[0][:40]!r} if it marks a gap."
            )
        if bad < total or all(map(is_number, self.filled)):
            self.notes.append(
                f"{self.name!r} was kept as text, since {total - bad:,} of its {total:,} cells are "
                f"plain numbers: {self.cell(strays[0])}. If that marks a gap, set missing to it."
            )

    def _dates(self) -> pd.Series | None:
        """The column as dates, if exactly one reading fits all of it."""
        if not dates.is_date(next((text for text in self.spellings if not is_gap(text)), "")):
            return None
        present = np.array([not is_gap(text) for text in self.spellings])
        filled = np.array(self.spellings, dtype=object)[present].tolist()
        readings = dates.readings(filled)
        layout = max(readings, key=lambda layout: readings[layout].count())
        days = readings[layout]
        if days.hasnans:
            odd = self.cell(filled[days.isna().argmax()])
            problem = f"{odd}, which is not a date like {filled[0]!r}"
        elif any(not other.hasnans and not other.equals(days) for other in readings.values()):
            problem = f"{self.cell(filled[0])}, and no row tells whether day or month comes first"
        else:
            century = " Two-digit years stand for 1969 to 2068." if "%y" in layout else ""
            self.notes.append(
                f"{self.name!r} holds dates: {filled[0]!r} is {days.iloc[0]:%d %B %Y}.{century}"
            )
            days = days.dt.tz_localize(None).dt.as_unit("us").set_axis(np.flatnonzero(present))
            return days.reindex(self.codes).reset_index(drop=True)
        self.notes.append(f"{self.name!r} was kept as text: {problem}. Write dates as 2024-01-31.")
        return None
