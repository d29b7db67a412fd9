"""Which column is the target, and what each other column is good for.

Nothing here looks at how an input relates to the target, so it can run before the rows are split
into folds. What must be learnt from training rows is in `preprocessing`.
"""

import difflib
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from ..tables.errors import TableError
from ..tables.reader import row_numbers
from ..tables.spelling import is_number

MIN_ROWS = 10
LONGEST_SWEEP = 25  # a short experiment may well raise a dose by 1 a row
IDENTIFIER = re.compile(
    r"(.*[\W_])?(?i:id|uuid)|(?i:id)[\W_].*|.*[a-z]I[Dd]|(?i:index|row ?names?|no\.|nr\.?|#)"
)
# Under these names, 0, 1, 2, … is a quantity. Under any other, a long run of it counts rows.
TIME = re.compile(
    r"(.*[\W_])?(t|x|time|step|age|(second|minute|hour|day|week|month|quarter|year|period|cycle)s?)"
    r"([\W_].*)?|.*[(\[].+[)\]]",  # or anything with a unit
    re.IGNORECASE,
)
# Under these names, a count may also start anywhere, skip numbers, or be out of order.
COUNTER = re.compile(
    r"(run|row|obs|observation|case|record|entry|sample|specimen|test|trial|experiment|item|subject"
    r"|patient|participant|respondent|serial|seq|order|idx|i|n|no|nr|num|number|key|s\.? ?no?)"
    r"([\W_]*(no|nr|num|number|order))?\W*|.*[\W_](no|nr|number)\.?",
    re.IGNORECASE,
)
UNNAMED = re.compile(r"column 1|Unnamed: 0|\.\.\.1")  # the row labels of R and pandas


@dataclass
class Dataset:
    """The usable part of a table, with an account of the rest."""

    inputs: pd.DataFrame  # numbers and text, still with their gaps; dates are in days
    y: pd.Series
    roles: pd.DataFrame  # for each column of the table: role, missing, treatment
    notes: list[str]
    groups: pd.Series | None = None  # a number for each row's group, if a column was named
    origins: dict[str, pd.Timestamp] = field(default_factory=dict)  # day 0 of each date

    def written(self, column: str, value: float | str) -> str:
        """A value of `inputs` or `y` as a person would write it: a date as a date."""
        if pd.isna(value):
            return "(missing)"
        if isinstance(value, str):
            return value
        if column in self.origins:
            moment = self.origins[column] + pd.Timedelta(seconds=round(value * 86_400))
            return str(moment).removesuffix(" 00:00:00")
        return f"{value:.12g}"


def find_target(frame: pd.DataFrame, target: str = "") -> str:
    """The name of the column to predict: `target` in any case or padding, else the last one.

    >>> frame = pd.DataFrame({"Yield (kg)": range(12), "rain": range(12)})
    >>> find_target(frame, " YIELD (KG) "), find_target(frame)
    ('Yield (kg)', 'rain')
    """
    target = str(target)  # papermill passes a name such as 2024 as a number
    name = _find_column(frame, target) if target.strip() else frame.columns[-1]
    values = frame[name].dropna()
    if not is_numeric_dtype(values):
        word = next((text for text in map(str, values) if not is_number(text)), None)
        notes = [note for note in frame.attrs.get("notes", []) if repr(name) in note]
        example = f" It holds {word[:40]!r}." if word else ""
        reason = "".join(f" {note}" for note in notes) or example
        problem = f"is not a column of numbers.{reason}"
    elif len(values) < MIN_ROWS:
        problem = f"has {len(values)} values, and cross-validation needs at least {MIN_ROWS}."
        problem += "".join(f" {n}" for n in frame.attrs.get("notes", []) if "formulas" in n)
    elif values.nunique() == 1:
        problem = f"is {values.iloc[0]} in every row, which leaves nothing to predict."
    else:
        return name
    numbers = _listed(frame.select_dtypes("number").columns)
    raise TableError(f"The target {name!r} {problem} The columns of numbers are: {numbers}.")


def _find_column(frame: pd.DataFrame, wanted: str) -> str:
    for spelling in (str.strip, _folded, lambda name: re.sub(r"[\s_-]", "", _folded(name))):
        matches = [name for name in frame.columns if spelling(str(name)) == spelling(wanted)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise TableError(f"{wanted!r} fits {_listed(matches)}. Type one of them exactly.")
    close = difflib.get_close_matches(wanted, list(map(str, frame.columns)), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise TableError(f"No column is called {wanted!r}.{hint} The columns are: {_listed(frame)}.")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _listed(names: Collection[str], most: int = 200) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return (", ".join(map(repr, list(names)[:most])) or "none") + more


def choose_columns(
    frame: pd.DataFrame,
    target: str = "",
    leave_out: Collection[str] = (),
    keep: Collection[str] = (),
    group: str = "",
) -> Dataset:
    """Give every column a role, and keep the rows that have a target.

    `leave_out` names columns not to use. `keep` names inputs that only look like identifiers.
    `group` names a column whose rows belong together. The rows keep their labels in `frame`.

    >>> frame = pd.DataFrame({"id": range(12), "soil": ["clay", "sand"] * 6, "y": range(12)})
    >>> choose_columns(frame).roles["role"].to_dict()
    {'id': 'identifier', 'soil': 'category', 'y': 'target'}
    """
    target = find_target(frame, target)
    leave_out, keep = (
        {_find_column(frame, str(name)) for name in ([names] if isinstance(names, str) else names)}
        for names in (leave_out, keep)
    )
    group = _find_column(frame, str(group)) if group else ""
    if group == target:
        raise TableError(
            f"{target!r} is both the target and the group. Name another group, or none."
        )
    rows = frame.dropna(subset=[target])
    notes = [f"The target is {target!r}. {len(rows):,} of {len(frame):,} rows have a value for it."]
    if len(rows) < len(frame):
        notes.append(f"Rows left out for lack of a target: {len(frame) - len(rows):,}.")
    groups = _groups(rows[group], frame, notes) if group else None
    rows = rows[:] if groups is None else rows.loc[groups.index]
    rows.attrs = {}

    varying = [
        name
        for name in rows
        if name not in {target, group, *leave_out} and rows[name].nunique() > 1
    ]
    if len(varying) == 1 and is_numeric_dtype(rows[varying[0]]):
        keep = set(varying)  # as in x = 1, 2, 3, ...
    inputs, roles = {}, {}
    for name, column in rows.items():
        values = None
        if name == target:
            role, treatment = "target", "predicted"
        elif name in leave_out:
            role, treatment = "unwanted", "left out, as you asked"
        elif name == group and name not in keep:
            role, treatment = "group", "left out as an input; its rows are hidden together"
        elif name not in keep and _is_row_counter(frame[name], "column 2" not in frame):
            role, treatment = "identifier", "left out: it only numbers the rows"
        else:
            role, treatment, values = _role(column, name in keep)
        if values is not None:
            inputs[name] = values
        roles[name] = {"role": role, "missing": int(column.isna().sum()), "treatment": treatment}
    if not inputs:
        reasons = [f"{name!r} is {r['treatment']}" for name, r in roles.items() if name != target]
        why = "; ".join(reasons[:10]) or "the table has no other column"
        raise TableError(f"No column can serve as an input for {target!r}: {why}.")
    if not any(map(_varies, inputs.values())):
        raise TableError(
            f"{_listed(inputs)} differs in one row only, so a model could not both learn from it "
            "and be tested. Add rows in which an input varies."
        )
    account = pd.DataFrame.from_dict(roles, orient="index").rename_axis("column")
    origins = {name: rows[name].min() for name in inputs if roles[name]["role"] == "date"}
    y = rows[target].astype(float)
    return Dataset(pd.DataFrame(inputs), y, account, notes, groups, origins)


def _groups(column: pd.Series, frame: pd.DataFrame, notes: list[str]) -> pd.Series:
    """A number for each row's group. Rows with a blank label are dropped."""
    name, blank = column.name, column.index[column.isna()]
    if len(blank):
        rows = row_numbers(frame)[blank] if is_numeric_dtype(blank) else blank
        where = f"{name!r} is blank in {len(blank):,} row(s): {_listed(rows.tolist(), 10)}"
        if len(column) - len(blank) < max(len(blank), MIN_ROWS):
            raise TableError(f"The group column {where}. Give each row its group, or name none.")
        notes.append(f"The group column {where}. They could belong to any group, and are left out.")
    column, merged = _one_spelling(column.dropna().astype(object).map(str))
    codes, labels = pd.factorize(column)
    notes.append(f"{name!r} names {len(labels):,} groups{merged}.")
    if len(labels) < 3:
        raise TableError(
            f"The group column {column.name!r} has {len(labels)} different values, and hiding "
            "whole groups needs at least 3. Name a finer one, or none."
        )
    return pd.Series(codes, column.index)


def _varies(values: pd.Series) -> bool:
    """Whether two rows or more differ from the commonest value. A gap in numbers does not."""
    counts = values.value_counts(dropna=is_numeric_dtype(values))
    return counts.iloc[1:].sum() > 1


def _counts(column: pd.Series) -> bool:
    """Whether it reads 0, 1, 2, … or 1, 2, 3, …"""
    numbers = column.astype(float)
    return numbers.iloc[0] in (0, 1) and bool((numbers.diff().iloc[1:] == 1).all())


def _is_row_counter(column: pd.Series, others_are_named: bool) -> bool:
    if not is_numeric_dtype(column):
        return False
    distinct = column.is_unique and bool((column % 1 == 0).all())
    if UNNAMED.fullmatch(name := str(column.name)):
        return _counts(column) or (others_are_named and distinct)
    if COUNTER.fullmatch(name) or IDENTIFIER.fullmatch(name):
        return distinct and column.sort_values().diff().median() == 1
    return len(column) > LONGEST_SWEEP and _counts(column) and not TIME.fullmatch(name)


def _role(column: pd.Series, keep: bool) -> tuple[str, str, pd.Series | None]:
    """A column's role, what is done with it, and its values if it is an input."""
    present = column.dropna()
    distinct, gaps = present.nunique(), len(present) < len(column)
    if distinct == 0:
        return "empty", "left out: it has no values", None
    if distinct == 1 and (is_numeric_dtype(column) or not gaps):
        return "constant", f"left out: every value is {present.iloc[0]}", None
    filled = "; gaps take the training median" if gaps else ""
    if is_datetime64_any_dtype(column):
        days = (column - present.min()) / pd.Timedelta(days=1)
        return "date", f"used as days since {present.min():%Y-%m-%d}{filled}", days
    if is_numeric_dtype(column):
        numbers = column.astype(float)
        if keep or not IDENTIFIER.fullmatch(str(column.name)) or (present % 1 != 0).any():
            hint = "; it rises by 1 a row, so leave it out if it only counts"
            return "number", f"used as it is{filled}{hint if _counts(column) else ''}", numbers
        column = column.astype("Int64")
    labels, merged = _one_spelling(column.astype(object).map(str, na_action="ignore"))
    distinct = labels.nunique()
    if not keep and distinct > max(len(present) / 2, 2):
        return "identifier", f"left out: {distinct:,} different labels, too few repeats", None
    own = "; a gap is a category too" if gaps else ""
    return "category", f"{distinct:,} categories, used as 0/1 inputs{own}{merged}", labels


def _one_spelling(labels: pd.Series) -> tuple[pd.Series, str]:
    """Merge labels that differ by case or a final period. Codes such as Aa and AA stay apart."""
    commonest: dict[str, str] = {}
    changes = {}
    for label in labels.value_counts().index:
        key = _folded(label).rstrip(".") if len(label) > 2 else label
        if commonest.setdefault(key, label) != label:
            changes[label] = commonest[key]
    told = "".join(f"; {old!r} counts as {new!r}" for old, new in list(changes.items())[:3])
    more = f", and {len(changes) - 3:,} more such spellings" if len(changes) > 3 else ""
    return labels.map(lambda label: changes.get(label, label)), told + more
