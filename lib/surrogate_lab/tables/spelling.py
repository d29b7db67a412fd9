"""How people spell a number, a gap, a comment or the label of a total."""

import re
from functools import lru_cache

SPACERS = " \u00a0\u202f\u2009'’"  # what else people put between thousands


def _number(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{SPACERS}]\d{{3}})+)"
    exponent = r"(?:[eE][-+−]?\d{1,3}|[dD][-+]\d{1,3})?"
    usual = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){exponent}"
    # Fortran drops the E before an exponent of three digits.
    return re.compile(rf"[-+−]?(?:{usual}|\d?[{mark}]\d{{3,}}[-+][1-3]\d\d)")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
UNIT = re.compile(r"[-+]?([$€£¥])\s?[-+\d.,\s]+|[-+−]?[\d.,\s]*\d(\s?[%$€£¥]|\s[^\d\s]\S{0,7})")
DEBIT = re.compile(r"\(([$€£¥]?\d[\d.,]*%?)\)|(\d[\d.,]*)-")  # how accounts write a negative
FLAGGED = re.compile(r"(-?[\d.,]*\d)(?: [bdepu]{1,3}| ?[(\[][a-z][)\]]|\*+)")  # provisional, etc.
ANY_NUMBER = re.compile("|".join(f.pattern for f in (*NUMBER.values(), UNIT, DEBIT, FLAGGED)))
FAILED = re.compile(r"#[A-Z/0]+[!?]|[-+]?(?i:inf(inity)?)")  # a sum that gave no number

MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
# Among numbers only: bare punctuation, and the letters of statistical offices.
GAP = re.compile(r"[-–—.…:?*/_·]+|: [a-z]+|[(\[][A-Za-z]{1,2}[)\]]|[xX]|na|NAN|n\.a\.|None")

SUMMARY = re.compile(
    r"(?:(?:grand|sub|column|overall)[ -]?)?(?:(?P<min>min(imum)?)|(?P<max>max(imum)?)"
    r"|(?P<total>totals?|sums?|overall|(?-i:All)|summe|(ins)?gesamt|somme|totale|totaal)"
    r"|(?P<centre>means?|averages?|avg|median|mittelwert|moyenne|(25|50|75)%)"
    r"|(?P<spread>var(iance)?|stdev|std\.? ?(dev|err)?|standard (deviation|error)|s\.?d|sem?)"
    r"|(?P<other>n|count|range|cv))[.:]?(?: ?\(.*\))?",
    re.IGNORECASE,
)
COMMENT = re.compile(r"\s*(?P<mark>#+|%+|//|!)(?![#%]| of )(?P<space>\s*)")  # not "# of rooms"


def is_gap(text: str) -> bool:
    """Whether a cell would be a gap in a column of numbers."""
    return text in MISSING or bool(GAP.fullmatch(text))


@lru_cache(maxsize=10_000)  # the top rows are judged several times
def is_number(text: str) -> bool:
    """Whether a cell is a number with either decimal mark, with or without a unit."""
    return bool(ANY_NUMBER.fullmatch(text))


def marks_of(text: str) -> list[str]:
    """The decimal marks with which a cell is a plain number."""
    return [mark for mark, form in NUMBER.items() if form.fullmatch(text)]


def value_of(text: str) -> float:
    """A cell taken alone, for judging the layout: NaN unless it is a plain number."""
    marks = marks_of(text)
    return float(respelled(text, marks[0])) if marks else float("nan")


def respelled(numbers: str, mark: str) -> str:
    """Numbers with this decimal mark, as `float` reads them."""
    plain = str.maketrans(f"−Dd{mark}", "-ee.", ".,".replace(mark, "") + SPACERS)
    return re.sub(r"[-+](?<=\d.)", r"e\g<0>", numbers.translate(plain))  # Fortran's missing E
