"""What students do to a lesson: edit sizes, run cells again or in part, copy it, share it."""

import errno
import json
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import nbformat
import pytest

from surrogate_lab import Lesson
from surrogate_lab.plots.style import panels

EDITS = {
    "00_first_surrogate": {"repeats": 1, "inputs": [3], "runs": [20]},
    "01_linear_active_subspaces": {"repeats": 1, "link_rows": 40, "dimensions": [3], "runs": [30]},
    "02_deep_active_subspaces": {
        "epochs": 3,
        "starts": 1,
        "repeats": 1,
        "curvatures": [0.5],
        "inputs": [3],
        "runs": 40,
    },
    "03_borehole_deep_vs_linear": {"epochs": 3, "starts": 1, "repeats": 1, "sizes": [30]},
    "07_basket_option": {"rows": 150, "test_rows": 15, "long_paths": 100, "alphas": [1]},
    "04_differentiable_trees": {"rows": 250, "epochs": 4, "repeats": 1, "runs": 300},
    "05_difftree_failure_modes": {
        "depths": [3, 5],
        "epochs": 4,
        "seeds": 3,
        "steps": 3,
        "climb": 3,
        "orders": 2,
        "curve_rows": 25,
    },
    "06_difftree_scaling": {
        "depths": [3, 5],
        "rows": [150],
        "inputs": [7],
        "n": 120,
        "epochs": 1,
        "tuning_rows": 25,
    },
    "08_your_own_data": {"rows": 130, "folds": 2, "gp_tuning_rows": 30},
    "11_sensitivity_and_tails": {"repeats": 1, "runs": [50], "trees": 3, "slow_repeats": 2},
    "12_growth_model": {"nodes": [7, 3], "states": 30, "rounds": 1},
    "13_your_own_simulator": {
        "first": 20,
        "test": 6,
        "added": 1,
        "confirm": 2,
        "particles": 50,
        "starts": 1,
    },
    "17_large_economy": {"gradients": 3, "rows": 500, "tests": 300, "steps": 4, "sectors": [4]},
    "09_learned_coordinates": {"designs": 1, "repeats": 1, "runs": [25], "problems": 2},
    "10_choosing_runs": {"designs": 2, "repeats": 1, "searches": 1, "starts": 2},
    "14_polynomials_and_sparse_grids": {"repeats": 1, "test_points": 50},
    "15_noisy_simulators": {"repeats": 1, "test_days": 20},
    "16_imperfect_simulators": {"designs": 1, "surveys": 2},
}


@pytest.fixture(autouse=True)
def in_course(course, monkeypatch):
    monkeypatch.chdir(course.root / "notebooks")
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    with mpl.rc_context():
        yield


class Edited(Lesson):
    """A lesson as in Jupyter, with edited sizes, that spends no time on drawing."""

    def __init__(self, name, mode, seed, *, smoke, teaching, production, **options):
        sizes = smoke | EDITS[name]
        super().__init__(name, "smoke", seed, smoke=sizes, teaching=sizes, production=sizes)
        self.interactive = True

    def figure(self, figure, name, **options):
        plt.close(figure)

    def slider(self, draw, label, *, start, **options):
        plt.close(draw(start))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("stem", EDITS)
def test_edited_sizes_run_and_each_cell_repeats_itself(root, course, stem, monkeypatch):
    monkeypatch.setattr("surrogate_lab.Lesson", Edited)
    cells = nbformat.read(root / "notebooks" / f"{stem}.ipynb", 4).cells
    code = [c.source for c in cells if c.cell_type == "code"]
    code = [source for source in code if not source.startswith("exercises.")]
    names = {}

    def results():
        names["lesson"].finish()
        return json.loads(course.published()[f"{stem}.json"]) | {"timings": {}}

    for source in code:
        exec(source, names)
    first = results()
    opening = next(i for i, source in enumerate(code) if "Lesson(" in source)
    # Backwards, each cell meets the names as all later cells have left them.
    for source in reversed(code[opening + 1 :]):
        exec(source, names)
    assert results() == first


def run(*figures, seed=0, interactive=False, **options):
    lesson = Lesson("01_one", "smoke", seed, smoke={}, teaching={}, production={}, **options)
    lesson.interactive = interactive
    for name in figures:
        fig, ax = panels(figsize=(2, 2))
        ax.plot([0, seed])
        lesson.figure(fig, name, alt=name)
    lesson.finish()
    return lesson


@pytest.mark.parametrize("interactive", [False, True])
def test_a_partial_run_deletes_nothing(course, capsys, interactive):
    course.write("01_one")
    run("first", "second")
    before = course.published()
    if interactive:
        course.write("01_one", "'an edit, saved'")
    run("first", interactive=interactive)
    assert course.published() == before
    assert "such as second. They are kept" in capsys.readouterr().out


def test_a_whole_run_of_a_changed_notebook_retires_a_dropped_figure(course):
    course.write("01_one")
    run("first", "second")
    course.write("01_one", "'no second figure'")
    run("first")
    assert set(course.published()) == {"first.png", "first.pdf", "01_one.json"}


@pytest.mark.parametrize("copy", ["notebooks/01_mine.ipynb", "presentation/01_one.ipynb"])
def test_a_copy_in_jupyter_writes_elsewhere(course, monkeypatch, copy):
    course.write("01_one")
    monkeypatch.setenv("JPY_SESSION_NAME", str(course.root / "notebooks" / "01_one.ipynb"))
    run("first", "second")
    before, report = course.published(), run(data="t.csv").folder
    monkeypatch.setenv("JPY_SESSION_NAME", str(shutil.copy("01_one.ipynb", course.root / copy)))
    assert (run("first", seed=1).folder / "first.png").exists()
    assert course.published() == before and run(data="t.csv").folder != report


def test_papermill_and_the_runner_tell_a_copy_from_its_lesson(course):
    opening = "from surrogate_lab import Lesson\nlesson = Lesson(\n    '01_one', RUN_MODE, SEED, "
    course.write("01_one", opening + "smoke={}, teaching={}, production={})\nlesson.finish()")
    shutil.copy("01_one.ipynb", "01_my_answers.ipynb")
    command = ["papermill", "01_my_answers.ipynb", "out.ipynb", "-p", "RUN_MODE", "production"]
    subprocess.run([sys.executable, "-m", *command], check=True)
    assert not course.figures.parent.exists()
    assert (course.root / "build/production/copies/01_my_answers/01_one.json").exists()
    note, *listed = course.run("--list").splitlines()
    assert "01_my_answers is a copy" in note and len(listed) == 1


def test_a_read_only_checkout_shows_its_figures(course, monkeypatch, capsys):
    def refuse(path, *arguments, **options):  # permissions would not stop a test that runs as root
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr(Path, "mkdir", refuse)
    run("first")
    shown = capsys.readouterr().out
    assert "Image" in shown and shown.count("The figure was not saved") == 1
    assert "claims hold" in shown


def test_an_edit_that_empties_a_claim_or_moves_a_slider_goes_on(capsys):
    lesson = run(interactive=True)
    lesson.claim("The deep trees win.", [], "<", 1)
    lesson.slider(lambda depth: panels()[0], "depth", values=[3, 5], start=4, alt="A still.")
    shown = capsys.readouterr().out
    assert "nothing to compare" in shown and "A still." in shown
