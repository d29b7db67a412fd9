"""How people spell a number, a gap or the label of a total in one cell."""

import re

SPACERS = " \u00a0\u202f\u2009'’"  # what else people put between thousands


def _number(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{SPACERS}]\d{{3}})+)"
    exponent = r"(?:[eE][-+−]?\d{1,3}|D[-+]\d{1,3})?"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){exponent}")


# By decimal mark: how a number is spelled, and how to respell it for `float`.
NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
RESPELL = {".": str.maketrans("−D", "-e", "," + SPACERS)}
RESPELL[","] = str.maketrans("−D,", "-e.", "." + SPACERS)
UNIT = re.compile(r"[-+]?([$€£¥])\s?[-+\d.,\s]+|[-+−]?[\d.,\s]*\d(\s?[%$€£¥]|\s[^\d\s]\S{0,7})")
DEBIT = re.compile(r"\(([$€£¥]?\d[\d.,]*%?)\)|(\d[\d.,]*)-")  # how accounts write a negative
FLAGGED = re.compile(r"(-?[\d.,]*\d)(?: [bdepu]{1,3}| ?[(\[][a-z][)\]]|\*+)")  # provisional, etc.
ANY_NUMBER = re.compile("|".join(f.pattern for f in (*NUMBER.values(), UNIT, DEBIT, FLAGGED)))
FAILED = re.compile(r"#[A-Z/0]+[!?]|[-+]?(?i:inf(inity)?)")  # a sum that gave no number

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
# Among numbers only: bare punctuation, and the letters of statistical offices.
GAP = re.compile(r"[-–—.…:?*/_·]+|: [a-z]+|[(\[][A-Za-z]{1,2}[)\]]|[xX]|na|NAN|n\.a\.|None")

SUMMARY = re.compile(
    r"((grand|sub|column|overall)[ -]?)?(totals?|sums?|means?|averages?|avg|median|variance|stdev"
    r"|std\.? ?(dev|err)?|standard (deviation|error)|minimum|maximum|overall|(?-i:All)|summe|gesamt"
    r"|insgesamt|mittelwert|moyenne|somme|totale|totaal)[.:]?( ?\(.*\))?",
    re.IGNORECASE,
)
# These are also people and places, so one alone among labels is data.
SHORT = re.compile(r"(min|max|sd|s\.d|se|sem|var|cv|n|count|range|\d\d%)[.:]?", re.IGNORECASE)


def is_gap(text: str) -> bool:
    """Whether a cell would be a gap in a column of numbers."""
    return text in MISSING or bool(GAP.fullmatch(text))


def is_number(text: str) -> bool:
    """Whether a cell is a number with either decimal mark, with or without a unit."""
    return bool(ANY_NUMBER.fullmatch(text))


def marks_of(text: str) -> list[str]:
    """The decimal marks with which a cell is a plain number."""
    return [mark for mark, form in NUMBER.items() if form.fullmatch(text)]


def value_of(text: str) -> float:
    """A cell taken alone, for judging the layout: NaN unless it is a plain number."""
    marks = marks_of(text)
    return float(text.translate(RESPELL[marks[0]])) if marks else float("nan")
