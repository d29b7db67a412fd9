"""Headers, footers, workbooks and downloads as programs write them, and the settings."""

import io
import zipfile
from itertools import zip_longest

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from surrogate_lab import read_table
from surrogate_lab.tables.reader import row_numbers

RNG = np.random.default_rng(0)
PLAIN = pd.DataFrame(RNG.uniform(1, 9, (24, 3)).round(2), columns=["heat", "load", "wear"])
LABELLED = PLAIN.assign(rig=[f"rig {i}" for i in range(24)])[["rig", *PLAIN]]
ROWS, LABELLED_ROWS = (t.to_csv(index=False, header=False) for t in (PLAIN, LABELLED))
CSV, LABELLED_CSV = PLAIN.to_csv(index=False), LABELLED.to_csv(index=False)
SPACED = ROWS.replace(",", " ")


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="t.csv", **settings):
        if isinstance(content, openpyxl.Workbook):
            content.save(tmp_path / (name := "t.xlsx"))
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **settings)

    return save_and_read


def line(label, numbers):
    return ",".join([*label, *(f"{value:.2f}" for value in numbers)]) + "\n"


def book(*above, table=PLAIN):
    workbook = openpyxl.Workbook()
    for row in [*above, list(table), *table.to_numpy().tolist()]:
        workbook.active.append(row)
    return workbook


def notes(frame):
    return " ".join(frame.attrs["notes"])


AROUND = {
    "spelled units": "heat,load,wear\ndegF,newton,mm\n" + ROWS,
    "units with a hole": "heat,load,wear\nFahrenheit,,microns\n" + ROWS,
    "a logger's four rows": "TOA5,rig,CR1000\nheat,load,wear\nDeg C,kN,mm\nSmp,Avg,Smp\n" + ROWS,
    "comment mark": "#" + CSV,
    "comments of three words": "# made by rig\n# on 2024 05\n# heat load wear\n" + SPACED,
    "commented units": "#heat load wear\n#degC kN mm\n" + SPACED,
    "percent signs": "% Model: rig.mph\n% Nodes: 24\n% heat load wear\n" + SPACED,
    "comment below the names": "heat,load,wear\n# first, cold, day\n" + ROWS,
    "long preamble": "".join(f"Setting {i},{i * 1.5}\n" for i in range(40)) + "\n" + CSV,
    "padded preamble": "Version,2,\nGain,1.5,\n,,\n" + CSV,
    "page breaks": f"\f\n{CSV}\u3000\n",
    "comments after any mark": "! a, b, c\n// 1,2,3\n" + CSV + '% 4,5,6\n#7,8,9\n  # 5" "pipe\n',
    "a remark of three words below the names": "heat load wear\n# made by rig\n" + SPACED,
    "names after a percent sign": "% Solver 4\n% heat,load,wear\n" + ROWS,
    "names between rules": "# ------\n#  heat  load  wear\n# ------\n" + SPACED,
    "names on every page": "".join(PLAIN[i : i + 8].to_csv(index=False) for i in (0, 8, 16)),
    "names, units and comments on every page": "".join(
        f"% page {i}\nheat,load,wear\nK,kN,mm\n" + "".join(ROWS.splitlines(True)[i : i + 8])
        for i in (0, 8, 16)
    ),
    "ruled": "heat load wear\n---- ---- ----\n" + SPACED,
    "mean and std": CSV + "Mean,1,2\nSD,3,4\n",
    "bare sum": CSV + line([], PLAIN.sum()),
    "bare mean and std": CSV + line([], PLAIN.mean()) + line([], PLAIN.std()),
    "mean set apart": CSV + "\n" + line([], PLAIN.mean()),
    "sum and a footnote": CSV + line([], PLAIN.sum()) + "\nSource: rig 4, May 2024\n",
    "second table": CSV + "\nBy year\n" + CSV,
    "wider second table": CSV + "\na,b,c,d,e\n" + "1,2,3,4,5\n" * 6,
    "longer second table": CSV + "\na,b,c,d,e\n" + "1,2,3,4,5\n" * 60,
    "remark in the margin": CSV.replace("\n", ",\n")
    .replace(",\n", ",redo\n", 3)
    .replace("wear,redo", "wear,"),
}


@pytest.mark.parametrize("content", AROUND.values(), ids=list(AROUND))
def test_what_surrounds_the_table_is_left_out(read, content):
    assert_frame_equal(read(content), PLAIN, check_exact=True)


@pytest.mark.parametrize(
    "foot",
    [
        line([""], PLAIN.sum()),
        line(["World"], PLAIN.sum()),
        line(["Gemiddelde"], PLAIN.mean()),
        line(["Min"], PLAIN.min()) + line(["Max"], PLAIN.max()),
        line(["Average"], PLAIN.mean()) + line(["Max"], PLAIN.max()),
        PLAIN.describe().to_csv(header=False),
    ],
)
def test_summaries_below_labelled_rows_are_skipped_and_told(read, foot):
    frame = read(LABELLED_CSV + foot)
    assert_frame_equal(frame, LABELLED)
    assert "row 26" in notes(frame)


def test_subtotals_are_skipped(read):
    halves = (LABELLED[:12], LABELLED[12:])
    parts = (
        t.to_csv(index=False, header=False) + line(["Lab total"], t[[*PLAIN]].sum()) for t in halves
    )
    assert_frame_equal(read("rig,heat,load,wear\n" + "".join(parts)), LABELLED)


def test_rows_that_only_resemble_summaries_stay(read):
    assert len(read(LABELLED_CSV + "Max,1.5,2.5,3.5\n")) == 25
    corners = "".join(f"{a},{b},{a + 2 * b}\n" for a in (0.25, 0.75) for b in (1.25, 1.75) * 2)
    assert len(read("a,b,y\n" + corners + "0.5,1.5,3.5\n")) == 9
    for seed in range(40):
        scores = pd.DataFrame(np.random.default_rng(seed).integers(0, 3, (12, 2))).add_prefix("q")
        assert len(read(scores.assign(who=list("ABCDEFGHIJKL")).to_csv(index=False))) == 12


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("land,1995,2005,2020", None),
        ("land,2020,2019,2018", None),
        ("bond,1,5,30", None),
        ("bond,0.25,2,30", None),
        ("bond,3 Mo,1 Yr,10 Yr", None),
        ("land,2001Q1,2001Q2,2001Q3", None),
        ("Output,,,\nland,1995,2005,2020", ["land", "1995", "2005", "2020"]),
        (",Left,,Right\nrig,mean,peak,mean", ["rig", "Left mean", "Left peak", "Right mean"]),
        (",A,A,B\nrig,min,max,min", ["rig", "A min", "A max", "B min"]),
        ("rig,Input,,wear\n,heat,load,", ["rig", "Input heat", "Input load", "wear"]),
        ("rig,Input,,Output\n,heat,load,wear", list(LABELLED)),
    ],
)
def test_names_that_are_numbers_or_stand_in_two_rows(read, head, names):
    expected = LABELLED.set_axis(names or head.split(","), axis=1)
    assert_frame_equal(read(f"{head}\n{LABELLED_ROWS}"), expected)


@pytest.mark.parametrize("first", ["1,oops,3", "oops,oops,3", "#DIV/0!,#DIV/0!,#REF!"])
def test_an_odd_first_row_is_data(read, first):
    content = f"heat,load,wear\n{first}\n{ROWS}"
    with pytest.raises(ValueError, match="row 2 of column .* set missing"):
        read(content)
    frame = read(content, missing=["oops", "#DIV/0!", "#REF!"])
    assert list(frame) == list(PLAIN) and len(frame) == 25 and np.isnan(frame["load"][0])


@pytest.mark.parametrize(
    ("content", "setting", "value", "expected"),
    [
        ("A1,A2,A3\n" + CSV, "header", 2, PLAIN),
        ("heat,load,wear\nOven,Press,Gauge\n" + ROWS, "header", 1, PLAIN),
        ("1,2,3\n4,1,7\n", "header", 1, {"1": [4], "2": [1], "3": [7]}),
        ("1,5\n2,25\n", "decimal", ",", {"column 1": [1.5, 2.25]}),
        ("1,5\n2,25\n", "separator", ",", {"column 1": [1, 2], "column 2": [5, 25]}),
        ("a;b\n1.234;1\n5.678;2\n", "decimal", ",", {"a": [1234, 5678], "b": [1, 2]}),
        ("a;b\n1.234;1\n5.678;2\n", "decimal", ".", {"a": [1.234, 5.678], "b": [1, 2]}),
        ("a\n" + "1\n2\n" * 5 + "99\n99\n", "missing", 99, {"a": [1, 2] * 5 + [np.nan] * 2}),
        ("a\n" + "1\n2\n" * 5 + "99\n99\n", "missing", [], {"a": [1, 2] * 5 + [99] * 2}),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(
    read, content, setting, value, expected
):
    with pytest.raises(ValueError, match=f"Set .*{setting}"):
        read(content)
    assert_frame_equal(read(content, **{setting: value}), pd.DataFrame(expected))


def test_settings_overrule_what_would_be_found(read):
    assert read("a,2001,2002\n" + "b,1,2\n" * 3, header=0).shape == (4, 3)
    assert_frame_equal(read(CSV.replace(",", ":"), separator=":"), PLAIN)
    assert "set header to 27" in notes(read(AROUND["wider second table"]))
    assert read(AROUND["wider second table"], header=27).shape == (6, 5)
    for wrong in ({"header": 99}, {"decimal": ";"}, {"separator": "comma"}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            read(CSV, **wrong)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("the lot name,y\n" + "lot 1234 A,2\n" * 9, {"the lot name": ["lot 1234 A"], "y": [2]}),
        (
            "town name,mean rent\n" + "Le Mans,2.5\n" * 9,
            {"town name": ["Le Mans"], "mean rent": [2.5]},
        ),
        ("net weight\n" + "1,5\n" * 9, {"net weight": [1.5]}),
        ("tags,y\n" + "a;b;c,2\n" * 9, {"tags": ["a;b;c"], "y": [2]}),
        ("'a b','y'\n" + "'c, d',2\n" * 9, {"a b": ["c, d"], "y": [2]}),
        ("rooms,price\n" + '3,"$190,000"\n' * 9, {"rooms": [3], "price": [190_000]}),
        ('"x","y"\n"4",5,6\n"9",7,8\n', {"column 1": [4], "x": [5], "y": [6]}),
        ("level,y\n-,1\n+,2\n-,3\n", {"level": ["-"], "y": [1]}),
        ("ok,y\nTRUE,1\nFALSE,2\n", {"ok": ["TRUE"], "y": [1]}),
        ("colour,y\n#ff0000,1\n#00ff00,2\n", {"colour": ["#ff0000"], "y": [1]}),
        ("x,y\n0.000000000000000000123456,1\n2,3\n", {"x": [1.23456e-19], "y": [1]}),
    ],
)
def test_the_first_row(read, content, expected):
    assert read(content).head(1).to_dict("list") == expected


@pytest.mark.parametrize("gap", [":", ": c", "...", "…", "(D)", "[x]", "x", "-999", "-99.99"])
def test_the_gaps_of_statistical_offices(read, gap):
    gapped = PLAIN.astype(object)
    gapped.loc[::3, "load"] = gap
    frame = read(gapped.to_csv(index=False))
    assert_frame_equal(frame, PLAIN.assign(load=PLAIN["load"].where(PLAIN.index % 3 > 0)))
    assert gap in notes(frame)


def test_flags_are_dropped_and_real_nines_stay(read):
    assert read("a,y\n1.5 p,1\n2.5,2\n3.5 e,3\n")["a"].tolist() == [1.5, 2.5, 3.5]
    real = [*range(-99, 100, 9)]
    assert read("a\n" + "\n".join(map(str, real)))["a"].tolist() == real
    assert read(CSV + "1,-999,2\n", missing=[])["load"].min() == -999


@pytest.mark.parametrize(
    "cell", ["2003Q2", "2003-Q2", "Q2 2003", "2003q2", "2003M04", "2003m4", "Apr-03", "01apr2003"]
)
def test_periods_become_their_first_day(read, cell):
    assert read(f"when,y\n{cell},1\n{cell},2\n")["when"][0] == pd.Timestamp("2003-04-01")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(read):
    frame = read('Title\n\nt,y\n"two\nlines",1\n\nb,\nc,3\n# remark\nd,4\n')
    assert row_numbers(frame).tolist() == [4, 6, 7, 9]
    assert row_numbers(frame.dropna()).tolist() == [4, 7, 9]


def test_a_mistyped_path_suggests_the_file_beside_it(tmp_path):
    (tmp_path / "houses.csv").write_text(CSV)
    with pytest.raises(FileNotFoundError, match="Did you mean 'houses.csv'"):
        read_table(tmp_path / "huoses.csv")
    with pytest.raises(FileNotFoundError, match="Put an r before"):
        read_table("C:\tables\new.csv")


def test_merged_cells_fill_their_rows_and_head_their_columns(read):
    workbook = book(["Trial"], ["Input", None, "Output"], table=PLAIN.set_axis([*"aba"], axis=1))
    for area in ("A1:C1", "A2:B2", "A4:A6"):
        workbook.active.merge_cells(area)
    expected = PLAIN.set_axis(["Input a", "Input b", "Output a"], axis=1)
    expected.loc[:2, "Input a"] = PLAIN["heat"][0]
    assert_frame_equal(read(workbook), expected)


def test_a_sheet_is_found_or_named(read):
    workbook = book()
    cover = workbook.create_sheet("About", 0)
    for row in [["Field", "Value"], *([f"setting {i}", i] for i in range(15))]:
        cover.append(row)
    assert_frame_equal(read(workbook), PLAIN)
    assert read(workbook, sheet="about").shape == read(workbook, sheet=1).shape == (15, 2)
    with pytest.raises(ValueError, match="no sheet 'Data'.*'About'"):
        read(workbook, sheet="Data")


def test_remarks_errors_and_unsaved_formulas_in_a_sheet(read):
    workbook = book()
    workbook.active["D5"], workbook.active["F1"], workbook.active["F2"] = "redo", "Mean", 4.5
    assert_frame_equal(read(workbook), PLAIN)
    workbook.active["C3"] = "=A3*B3"
    assert "formulas without saved values, as in C3" in notes(read(workbook))
    workbook.active["B9"] = "#DIV/0!"
    with pytest.raises(ValueError, match="row 9 of column 'load' holds '#DIV/0!'"):
        read(workbook)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_strict_open_xml(read):
    book().save(file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    members = {name: archive.read(name).decode() for name in archive.namelist()}
    for part in ("spreadsheetml", "officeDocument"):
        old, new = f"schemas.openxmlformats.org/{part}/2006", f"purl.oclc.org/ooxml/{part}"
        members = {name: xml.replace(old, new) for name, xml in members.items()}
    assert_frame_equal(read(zipped(members), "t.xlsx"), PLAIN)


def test_open_document_with_a_merged_cell(read):
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}" {}/>'
    rows = [
        word.format("a") + word.format("y"),
        number.format(7, 'table:number-rows-spanned="2"') + number.format(1.234, ""),
        "<table:covered-table-cell/>" + number.format(2.5, ""),
    ]
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">'
        f"{''.join(f'<table:table-row>{row}</table:table-row>' for row in rows)}"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    members = {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    assert read(zipped(members), "t.ods").to_dict("list") == {"a": [7, 7], "y": [1.234, 2.5]}


def test_excel_97(read, root):
    frame = read((root / "tests" / "data" / "merged.xls").read_bytes(), "t.xls")
    assert frame.to_dict("list") == {"a": [7, 7], "y": [1.234, 2.5]}


@pytest.fixture(params=["csv", "xlsx"])
def read_rows(request, read):
    def save_and_read(rows, **settings):
        sheet = pd.DataFrame(zip_longest(*rows), dtype=object).T
        if request.param == "csv":
            return read(sheet.to_csv(index=False, header=False), **settings)
        sheet.to_excel(file := io.BytesIO(), index=False, header=False)
        return read(file.getvalue(), "t.xlsx", **settings)

    return save_and_read


def cells(table):
    return [list(table), *table.to_numpy(dtype=object).tolist()]


def beside(left, right, gap=1):
    pairs = zip_longest(left, right, fillvalue=[])
    return [[*(a or [None] * len(left[-1])), *[None] * gap, *b] for a, b in pairs]


SUMS, MEANS, STDS = (PLAIN.agg(how).round(3).tolist() for how in ("sum", "mean", "std"))
HEADS = {
    "total": (LABELLED, [["Total", *SUMS]]),
    "total of one column": (LABELLED, [["Total", None, None, SUMS[2]]]),
    "sum under any label": (LABELLED, [["World", *SUMS]]),
    "sum beside a rate": (LABELLED, [["World", *SUMS[:2], 5.3], []]),
    "mean under any label": (LABELLED, [["Gemiddelde", *MEANS]]),
    "describe": (LABELLED, cells(PLAIN.describe().reset_index())[1:]),
    "bare sum": (PLAIN, [SUMS]),
    "bare mean and std": (PLAIN, [MEANS, STDS]),
    "label among numbers": (PLAIN, [["Total", *SUMS[1:]]]),
    "above rising numbers": (
        pd.concat([PLAIN[:1] * [0, 10, 100], PLAIN], ignore_index=True).round(2),
        [[None, None, round(SUMS[2] + 100 * PLAIN["wear"][0], 2)]],
    ),
    "labels in one of two columns": (PLAIN[["heat", "load"]], [["Mean", 5.1], ["Std", 2.2]]),
}


@pytest.mark.parametrize(("table", "head"), HEADS.values(), ids=list(HEADS))
def test_summaries_above_the_data_are_skipped_and_told(read_rows, table, head):
    names, *rows = cells(table)
    frame = read_rows([names, *head, *rows])
    assert_frame_equal(frame, table)
    assert "neither names nor data: row 2" in notes(frame)
    assert row_numbers(frame)[0] == 2 + len(head)


@pytest.mark.parametrize(
    ("table", "total"),
    [(LABELLED, ["Total", *SUMS]), (PLAIN, SUMS), ((100 * PLAIN).astype(int).iloc[:, :2], [9, 7])],
)
def test_totals_above_the_names(read_rows, table, total):
    assert_frame_equal(read_rows([total, *cells(table)]), table)


@pytest.mark.parametrize("label", ["Total", "World"])
def test_totals_at_both_ends(read_rows, label):
    names, *rows = cells(LABELLED)
    assert_frame_equal(read_rows([names, [label, *SUMS], *rows, [label, *SUMS]]), LABELLED)


def test_subtotals_above_their_rows(read_rows):
    rows = [list(LABELLED), ["World", *SUMS]]
    for half in LABELLED[:12], LABELLED[12:]:
        rows += [["Lab total", *half[[*PLAIN]].sum().round(2)], *cells(half)[1:]]
    assert_frame_equal(read_rows(rows), LABELLED)


def test_rising_totals_are_not_taken_for_names(read_rows):
    table = PLAIN * [1, 10, 100]
    rows = [["Left", None, "Right"], [*"aba"], table.sum().tolist(), *cells(table)[1:]]
    assert_frame_equal(read_rows(rows), table.set_axis(["Left a", "Left b", "Right a"], axis=1))


STEPS = np.arange(12)
CORNERS = [(a, b) for a in (0.125, 0.875) for b in (1.125, 1.625) * 2]
LOOKALIKES = {
    "halving steps": {"h": 0.5**STEPS, "error": 3 * 0.5**STEPS},
    "a start from rest": {"x": 1e-4 * STEPS**2, "v": 2e-4 * STEPS},
    "decay from one": {"t": STEPS, "a": 0.4**STEPS, "b": 0.55**STEPS},
    "a baseline": pd.DataFrame([(0.5, 1.375), *CORNERS], columns=["a", "b"])
    .eval("y = a + 2 * b")
    .assign(case=[*"ABCDEFGHI"]),
    "a person": LABELLED.replace("rig 0", "Max"),
    "a category": LABELLED.assign(rig=["Average", "Good"] * 12),
    "a late category": {"kind": ["Men"] * 250 + ["All"] * 250, "y": np.arange(500) % 7},
    "labels with gaps": pd.DataFrame(
        [(1.5, 2, "high school", "yes")] * 4
        + [
            (None, None, "high school", None),
            (None, None, "college", "no"),
            (3, 4, "college", "no"),
        ]
        + [(None, None, "high school", None)],
        columns=["hours", "days", "degree", "vote"],
    ),
}


@pytest.mark.parametrize("columns", LOOKALIKES.values(), ids=list(LOOKALIKES))
@pytest.mark.parametrize("order", [1, -1])
def test_rows_of_data_stay_at_either_end(read, columns, order):
    table = pd.DataFrame(columns)[::order].reset_index(drop=True)
    numbers = read(table.to_csv(index=False)).select_dtypes("number")
    assert_frame_equal(numbers, table.select_dtypes("number"), check_dtype=False)


def test_percentages_are_not_taken_for_quantiles(read):
    content = "load,y\n" + "".join(f"{10 * i}%,{i}.5\n" for i in range(1, 10))
    assert read(content)["load"].tolist() == [*range(10, 100, 10)]


def test_first_rows_with_odd_codes_are_known_by_their_categories(read):
    codes = ["A", "1A", *["20", "30", "7B"] * 4]
    frame = read("term,code,size\n" + "".join(f"Fall,{code},12\n" for code in codes))
    assert frame["code"].tolist() == codes


OTHER = PLAIN.set_axis(["rain", "sun", "crop"], axis=1)
PAIRS = {
    "alike": (beside(cells(PLAIN), cells(PLAIN.iloc[:, ::-1])), "column 4 is empty"),
    "shorter": (beside(cells(LABELLED), cells(OTHER[:15]), gap=2), "column 5 is empty"),
    "longer": (beside(cells(PLAIN[:5]), cells(OTHER)), "column 4 is empty"),
    "lower": (beside(cells(PLAIN), [[], [], *cells(OTHER)]), "column 4 is empty"),
    "titled": (beside([["A", None, None], *cells(PLAIN)], [["B"], *cells(OTHER)]), "column 4"),
    "touching": (beside(cells(PLAIN), cells(PLAIN[:20]), gap=0), "a second 'heat'"),
}


@pytest.mark.parametrize(("rows", "sign"), PAIRS.values(), ids=list(PAIRS))
def test_tables_side_by_side_are_refused(read_rows, rows, sign):
    with pytest.raises(ValueError, match=f"{sign}.* side by side.* set header"):
        read_rows(rows)


def test_one_table_may_have_an_empty_column(read_rows):
    frame = read_rows(beside(cells(PLAIN), cells(OTHER)))
    assert_frame_equal(frame, PLAIN.join(OTHER))
    assert "read as one table" in notes(frame)
    assert len(read_rows(PAIRS["shorter"][0], header=1)) == len(LABELLED)
    assert_frame_equal(
        read_rows(beside(cells(PLAIN), cells(OTHER[["crop"]]))), PLAIN.join(OTHER.crop)
    )
    table = PLAIN.assign(unused=np.nan).join(OTHER)
    names, *rows = cells(table)
    assert_frame_equal(read_rows([names, [*["mm"] * 3, None, *["mm"] * 3], *rows]), table)


@pytest.mark.parametrize(("lower", "higher"), [(0, 0), (4, 0), (0, 3)])
@pytest.mark.parametrize("table", [PLAIN, LABELLED], ids=["plain", "labelled"])
def test_a_small_table_in_the_margin_is_skipped_and_told(read_rows, table, lower, higher):
    frame = read_rows(beside([[]] * higher + cells(table), [[]] * lower + cells(OTHER[:5])))
    assert_frame_equal(frame, table)
    assert "was skipped: 'rain'" in notes(frame)
    assert row_numbers(frame)[0] == 2 + higher


def test_a_long_mark_for_a_gap_may_precede_the_dates(read):
    days = read("day,y\n------,1\n2024-01-31,2\n2024-02-01,3\n")["day"]
    assert days.tolist() == [pd.NaT, pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]


def test_tables_side_by_side_without_padding_are_refused(read):
    rows = beside(cells(PLAIN), cells(OTHER[:15]))
    content = "\n".join(";".join(str(cell or "") for cell in row).rstrip(";") for row in rows)
    with pytest.raises(ValueError, match="side by side"):
        read(content)


@pytest.mark.parametrize("labels", [["Total"], ["Max", "Min"], ["Average"], ["All"]])
@pytest.mark.parametrize("order", [1, -1])
def test_a_label_alone_makes_no_summary(read, labels, order):
    table = LABELLED.assign(rig=[*LABELLED["rig"][len(labels) :], *labels])[::order]
    frame = read(table.to_csv(index=False))
    assert_frame_equal(frame, table.reset_index(drop=True))
    assert f"('{labels[0]} " in notes(frame)


def test_a_firm_named_total_stays_above_the_true_total(read):
    table = LABELLED.replace("rig 23", "Total")
    assert_frame_equal(read(table.to_csv(index=False) + line(["Sum"], PLAIN.sum())), table)


@pytest.mark.parametrize(
    "foot", [line(["All"], PLAIN.mean() + 0.2), line(["Total"], 1.2 * PLAIN.sum())]
)
def test_a_row_that_nearly_sums_up_is_a_question(read, foot):
    with pytest.raises(ValueError, match=r"row 26 .* Set totals to \[26\] .* an empty list"):
        read(LABELLED_CSV + foot)
    assert_frame_equal(read(LABELLED_CSV + foot, totals=[26]), LABELLED)
    assert len(read(LABELLED_CSV + foot, totals=[])) == 25
    with pytest.raises(ValueError, match="set totals to a row of the table"):
        read(LABELLED_CSV + foot, totals=27)


@pytest.mark.parametrize(
    "head", ["# heat (K)   axial load   wear [mm]", "% heat (K) axial_load wear [mm]"]
)
def test_spaced_names_may_hold_units_and_spaces(read, head):
    names = [name.replace("_", " ") for name in read(f"{head}\n{SPACED}")]
    assert names == ["heat (K)", "axial load", "wear [mm]"]


@pytest.mark.parametrize(
    "head", ["# made by rig\n", "# big test rig\n# version 2\n", "% Model: big rig\n"]
)
def test_a_remark_gives_no_names(read, head):
    assert_frame_equal(read(head + SPACED), PLAIN.set_axis([f"column {j}" for j in "123"], axis=1))


def test_names_in_the_last_row_are_refused_with_that_row(read):
    with pytest.raises(ValueError, match="no data below row 25"):
        read(CSV, header=25)


def test_settings_may_be_numpy_numbers(read):
    frame = read(CSV + "1,-999,2\n")
    last = row_numbers(frame).iloc[-1]
    assert_frame_equal(read(CSV + "1,-999,2\n", totals=last), PLAIN)
    assert_frame_equal(read(CSV + "1,-999,2\n", missing=np.int64(-999)), frame)


def test_a_named_column_with_many_gaps_stays_beyond_an_empty_column(read_rows):
    other = OTHER.assign(sun=OTHER["sun"][:3])
    assert_frame_equal(read_rows(beside(cells(PLAIN), cells(other))), PLAIN.join(other))


def test_a_percent_sign_can_begin_a_name(read):
    assert list(read("% fat,load,wear\n" + ROWS)) == ["% fat", "load", "wear"]


def test_fortran_exponents(read):
    frame = read("x y code\n0.4312-104 1.5d+02 555-123\n-.2500+101 0.1000E-99 555-124\n1 2 555-125")
    assert frame["x"].tolist() == [0.4312e-104, -0.25e101, 1]
    assert frame["y"].tolist() == [150, 0.1e-99, 2]
    assert frame["code"][0] == "555-123"
