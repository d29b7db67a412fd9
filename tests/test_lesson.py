"""The lesson helper and the exercise checks, without a kernel."""

import json

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from surrogate_lab import Exercise, Lesson
from surrogate_lab.course.claims import ClaimError
from surrogate_lab.plots.style import METHODS, as_typed, band, panels


@pytest.fixture
def open_lesson(course, monkeypatch):
    course.write("01_one")
    monkeypatch.chdir(course.root / "notebooks")

    def opener(mode="Smoke", sizes=({}, {}, {}), **options):
        budgets = dict(zip(("smoke", "teaching", "production"), sizes, strict=True))
        return Lesson("01_one", mode, 0, **budgets, **options)

    with mpl.rc_context():
        yield opener


def draw(lesson, name, label="x"):
    fig, ax = panels(figsize=(3, 2))
    ax.plot([0, 1])
    ax.set_xlabel(as_typed(label))
    lesson.figure(fig, name, alt=label)


def test_outputs_are_complete_and_repeatable(course, open_lesson):
    runs = []
    for style in ("default", "ggplot"):
        mpl.style.use(style)
        lesson = open_lesson()
        draw(lesson, "line")
        lesson.record(error=np.float32(0.5), errors=np.arange(2), lost=np.nan)
        lesson.claim("Small.", 0, "<", 0.5, "<=", 1)
        lesson.finish()
        runs.append(course.published())
    assert runs[0] == runs[1] and set(runs[0]) == {"line.png", "line.pdf", "01_one.json"}
    manifest = json.loads(runs[0]["01_one.json"])
    assert manifest["numbers"] == {"error": 0.5, "errors": [0, 1], "lost": None}
    assert manifest["claims"] == [{"sentence": "Small.", "evidence": "0 < 0.5 <= 1", "holds": True}]
    with Image.open(course.figures / "line.png") as picture:
        assert picture.size == (600, 400)


@pytest.mark.parametrize(("face", "mode"), [("white", "RGB"), ("none", "RGBA")])
def test_a_png_has_the_pixels_that_savefig_draws(course, open_lesson, tmp_path, face, mode):
    lesson = open_lesson()
    ours, theirs = (panels(2, figsize=(4, 2), facecolor=face)[0] for _ in range(2))
    lesson.figure(ours, "axes", alt="Two empty panels.")
    theirs.savefig(tmp_path / "axes.png", dpi=200)
    with Image.open(course.figures / "axes.png") as png, Image.open(tmp_path / "axes.png") as plain:
        assert png.mode == mode and png.info["dpi"] == plain.info["dpi"]
        assert png.convert("RGBA").tobytes() == plain.tobytes()


def test_modes_keep_apart(course, open_lesson):
    for mode in ("smoke", "teaching", "production"):
        open_lesson(mode).finish()
    figures = course.figures.parent
    found = {json.loads(p.read_text())["mode"]: p.parent for p in figures.rglob("*.json")}
    assert found == {
        "smoke": figures / "smoke",
        "teaching": figures / "teaching",
        "production": figures,
    }
    with pytest.raises(ValueError, match="smoke, teaching, production"):
        open_lesson("quick")


@pytest.mark.parametrize("chain", [(2, "<", 1), (np.nan, "<", 1), (0, "<", [1, 3], "<", 2)])
def test_a_false_claim_stops_only_a_headless_run(open_lesson, capsys, chain):
    lesson = open_lesson()
    with pytest.raises(ClaimError, match="It is small"):
        lesson.claim("It is small.", *chain)
    capsys.readouterr()
    lesson.interactive = True
    lesson.claim("It is small.", *chain)
    assert "does not hold with these settings" in capsys.readouterr().out


@pytest.mark.parametrize("chain", [(True,), (1, "<"), (1, "!", 2), ([], "<", 1)])
def test_a_claim_must_compare_something(open_lesson, chain):
    with pytest.raises(ValueError, match="compares values"):
        open_lesson().claim("Empty.", *chain)


def test_a_quiet_claim_speaks_only_if_it_is_false(course, open_lesson, capsys):
    lesson = open_lesson()
    capsys.readouterr()
    lesson.claim("It is small.", 1, "<", 2, quiet=True)
    assert capsys.readouterr().out == ""
    with pytest.raises(ClaimError):
        lesson.claim("It is large.", 1, ">", 2, quiet=True)
    assert "It is large.  (1 > 2)" in capsys.readouterr().out
    lesson.claim("It is refused.", np.False_, "==", False)
    assert capsys.readouterr().out == "✓ Holds: It is refused.\n"
    lesson.finish()
    assert "2 of 3 claims hold" in capsys.readouterr().out


@pytest.mark.parametrize(("centre", "error"), [(293, 0.2), (-1e5, 3), (2e-7, 1e-11), (3e12, 1e7)])
def test_the_digits_of_an_interval_follow_its_width(open_lesson, capsys, centre, error):
    lesson = open_lesson()
    points = centre + error * np.array([-1.645, 0.1, 1.645])
    for names in (["low", "median", "high"], ["5%", "median", "95%"]):
        capsys.readouterr()
        lesson.table(pd.DataFrame([points], columns=names), digits=3)
        shown = capsys.readouterr().out.split()[-3:]
        assert np.array(shown, float) == pytest.approx(points, abs=error / 5, rel=0)
    lesson.interval("T", points[0], points[2], points[1])
    assert capsys.readouterr().out == "T: {1} ({0} to {2})\n".format(*shown)


def test_every_budget_entry_is_used(open_lesson):
    lesson = open_lesson(sizes=({"n": 1, "m": 2}, {"n": 3, "m": 4}, {"n": 5, "m": 6}))
    assert lesson.budget.n == 1
    with pytest.raises(ValueError, match=r"budget\.m"):
        lesson.finish()
    with pytest.raises(ValueError, match="production budget lacks n"):
        open_lesson(sizes=({"n": 1}, {"n": 3}, {}))


def test_a_users_text_stays_text_in_the_report(course, open_lesson):
    name = r'<b>$\frac$ "cost"_#1'
    lesson = open_lesson(data="<i>.csv", target=name)
    lesson.note(name)
    lesson.listing(name)
    lesson.table(pd.DataFrame({name: [name]}, index=[name]), name)
    draw(lesson, "line", label=name)
    lesson.finish()

    (report,) = course.root.glob("reports/*/smoke/report.html")
    page = BeautifulSoup(report.read_text(), "html.parser")
    assert page.get_text().count(name) == 6 and page.img["alt"] == name and not page.i
    assert not course.figures.exists()


def test_a_section_that_runs_again_leaves_only_the_latest_results(course, open_lesson):
    lesson = open_lesson(data="t.csv")

    def report_after(*sections):
        for heading, text in sections:
            lesson.heading(heading)
            lesson.note(text)
        lesson.summary("In short.")
        lesson.record(second_opinions=[1, 2])
        lesson.finish()
        return next(course.root.glob("reports/*/smoke/report.html")).read_text()

    first = report_after(("Columns", "all kept"), ("Design", "aim 5"))
    assert first.index("In short") < first.index("all kept") and "second_opinions" not in first
    again = report_after(("Design", "aim 7"))
    assert "aim 7" in again and "all kept" in again and "aim 5" not in again
    partly = report_after(("Columns", "one dropped"))
    assert "left out: Design" in partly and "aim 7" not in partly and "all kept" not in partly
    assert "left out" not in report_after(("Design", "aim 9"))


def test_a_false_quiet_claim_leaves_the_report_once_it_compares_nothing(open_lesson):
    lesson = open_lesson(data="t.csv")
    lesson.interactive = True
    lesson.claim("It is small.", [2], "<", 1, quiet=True)
    lesson.claim("It is small.", [], "<", 1, quiet=True)
    lesson.finish()
    assert "It is small" not in (lesson.folder / "report.html").read_text()


def test_band_takes_a_method_of_ones_own():
    ax = mpl.figure.Figure().subplots()
    for method, look in [("mine", {}), ("yours", {}), ("hers", {"color": "red"}), ("tree", {})]:
        band(ax, [1, 2], [[1, 2], [3, 4]], method, **look)
    mine, yours, hers, tree = (line.get_color() for line in ax.lines)
    assert mine != yours and not {mine, yours} & {color for color, _ in METHODS.values()}
    assert (hers, tree) == ("red", METHODS["tree"][0]) and ax.lines[0].get_label() == "mine"


def test_the_deck_refuses_a_figure_from_another_run_than_its_numbers(course, open_lesson):
    lesson = open_lesson()
    draw(lesson, "line")
    lesson.finish()
    course.run("--slides-only")
    draw(open_lesson(), "line", label="a run that never finished")
    assert "line.png is damaged, or from another run" in course.run("--slides-only", status=1)


MEAN = Exercise(
    cases=lambda rng: [(rng.normal(size=(n, 2)),) for n in (3, 5)],
    reference=lambda X: X.mean(axis=0),
    mistakes={"Divide by n.": lambda X: X.sum(axis=0)},
)


def in_place(X):
    X /= len(X)
    return X.sum(axis=0)


@pytest.mark.parametrize(
    ("answer", "outcome", "message"),
    [
        (in_place, "correct", "all 2"),
        (lambda X: list(X.sum(0) / len(X)), "wrong", "np.array(...)"),
        (lambda X: X.sum(0) / 3, "wrong", "input 2 of 2"),
        (lambda X: X.sum(0), "wrong", "Divide by n."),
        (lambda X: X.mean(0, keepdims=True), "wrong", "shape (1, 2)"),
        (lambda X: "mean", "wrong", "you gave mean"),
        (lambda X: None, "wrong", "return"),
        (lambda X: X[9], "wrong", "IndexError"),
    ],
)
def test_verdicts(answer, outcome, message):
    verdict = MEAN.check(answer)
    assert verdict.outcome == outcome and message in verdict.message
