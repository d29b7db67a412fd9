"""How the wait for each feature grows when its job is made ten times as large."""

import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd
from scipy.stats import loguniform

import surrogate_lab as lab
from course_runner.scaffold import init

from .course import python
from .harness import Table, Target, timed

# What is timed, what grows, its small size, and a maker of the work for a given size.
Job = tuple[str, str, int, Callable[[int], Callable[[], object]]]
REGRESSORS = (
    lab.ActiveGPRegressor,
    lab.PolynomialChaosRegressor,
    lab.ActiveSubspaceRegressor,
    lab.DeepActiveSubspaceRegressor,
    lab.DifferentiableTreeRegressor,
    lab.DifferentiableForestRegressor,
)
MOST_GROWTH, PATIENCE = 15, 1.0  # a longer wait than this, in seconds, may grow no faster

SIMULATOR = """
def simulator(**given):
    x, t = np.array(list(given.values())), np.linspace(1, 0.1, {points})
    weight = 1 / np.arange(1, len(x) + 1)
    swing = np.cos(2 * (x @ weight) * t) / (1 + (x**2 @ weight[::-1]) * t)
    return {{f"y{{j}}": value for j, value in enumerate(swing)}}

INPUTS = {{f"x{{j}}": (0, 1) for j in range({D})}}
OBSERVED = {{name: (y, 0.01) for name, y in simulator(**dict.fromkeys(INPUTS, 0.4)).items()}}
"""


def response(X: np.ndarray, points: int = 1) -> np.ndarray:
    """A damped swing, at some `points` in time. Input j counts as 1 / j of the first."""
    weight = 1 / np.arange(1, X.shape[1] + 1)
    pace, drag = X @ weight[:, None], X**2 @ weight[::-1, None]
    t = np.linspace(1, 0.1, points)
    return (np.cos(2 * pace * t) / (1 + drag * t)).squeeze()


def runs(n: int, D: int = 6, points: int = 1) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(n).uniform(0, 1, (n, D))
    return X, response(X, points)


@cache
def fitted(Model: Any, n: int = 200, D: int = 6, points: int = 1) -> Any:
    return Model().fit(*runs(n, D, points))


def _fits() -> Iterator[Job]:
    def fit(Model: Any, what: str, size: int) -> Callable[[], object]:
        sizes = {"n": 200} | {what: size}
        return partial(Model().fit, *runs(**sizes))

    for Model in REGRESSORS:
        name = f"{Model.__name__}.fit"
        yield name, "rows", 300, partial(fit, Model, "n")
        yield name, "inputs", 6, partial(fit, Model, "D")
        yield name, "outputs", 2, partial(fit, Model, "points")
    yield "ActiveGPRegressor.fit", "points of a curve", 100, partial(fit, REGRESSORS[0], "points")


def _queries() -> Iterator[Job]:
    def ask(Model: Any, n: int) -> Callable[[], object]:
        model, (X, y) = fitted(Model), runs(n)
        return lambda: (
            model.predict(X, return_std=True),
            model.predict_quantile(X, [0.025, 0.975]),
            model.predict_jacobian(X),
            model.log_prob(X, y),
            model.sample_y(X),
        )

    for Model in REGRESSORS:
        yield f"{Model.__name__}: five queries", "new rows", 5000, partial(ask, Model)


def _studies() -> Iterator[Job]:
    def ask(study: Any, options: dict[str, Any], what: str, size: int) -> Callable[[], object]:
        sizes = {"n": 100, "D": 6} | {what: size}
        options = options | ({"n": sizes.pop("batch")} if what == "batch" else {})
        inputs = {f"x{j}": (0, 1) for j in range(sizes["D"])}
        return partial(study, fitted(lab.ActiveGPRegressor, **sizes), inputs, **options)

    studies: list[tuple[str, Any, dict[str, Any]]] = [
        ("sobol_indices", lab.sobol_indices, {}),
        ("tail_probability", lab.tail_probability, {"above": 0.5}),
        ("tail_probability, rare", lab.tail_probability, {"above": 0.9}),
        ("optimize", lab.optimize, {}),
        ("estimate_inputs", lab.estimate_inputs, {"observed": {0: -0.2}, "error": {0: 0.01}}),
        ("next_runs, accuracy", lab.next_runs, {"n": 10}),
        ("next_runs, threshold", lab.next_runs, {"n": 10, "goal": "threshold", "threshold": 0}),
        ("next_runs, minimum", lab.next_runs, {"n": 10, "goal": "minimum"}),
    ]
    for name, study, options in studies:
        yield name, "runs so far", 100, partial(ask, study, options, "n")
        yield name, "inputs", 6, partial(ask, study, options, "D")
        if study is lab.next_runs:
            yield name, "new runs", 10, partial(ask, study, options, "batch")


def _mixed_studies() -> Iterator[Job]:
    """On a category, whole numbers and a log-uniform input, with a constraint and failed runs."""

    def ask(study: Any, what: str, size: int) -> Callable[[], object]:
        n, levels, whole = ({"runs": 100, "levels": 3, "whole numbers": 10} | {what: size}).values()
        metals = [f"{k} metal" for k in range(levels)]
        inputs = {"metal": metals, "ribs": range(whole), "h": loguniform(1e-3, 1), "w": (0, 1)}
        X = lab.space_filling(inputs, n)
        shares = X["metal"].map(metals.index) / levels, X["ribs"] / whole, np.log10(X["h"]) / -3
        y = response(np.column_stack([*shares, X["w"]])).astype(float)
        works = (X["w"] < 0.85).to_numpy()
        model = lab.ActiveGPRegressor()
        if study is lab.validate:
            return partial(study, model, X[works], y[works])
        table = X.assign(y=np.where(works, y, np.nan), error=np.where(works, "", "diverged"))
        model.fit(X[works], y[works])
        return partial(study, model, inputs, constraints=lambda x: 1 - x.h - x.w, runs=table)

    studies: list[tuple[str, Any]] = [
        ("validate", lab.validate),
        ("optimize", lab.optimize),
        ("next_runs, accuracy", partial(lab.next_runs, n=10)),
        ("next_runs, minimum", partial(lab.next_runs, n=10, goal="minimum")),
    ]
    for name, study in studies:
        for what, size in ("runs", 100), ("levels", 3), ("whole numbers", 10):
            yield f"{name}, mixed inputs", what, size, partial(ask, study, what)


def _logs(folder: Path) -> Iterator[Job]:
    paths = (folder / f"{number}.csv" for number in itertools.count())

    def log(again: bool, n: int) -> Callable[[], object]:
        design = lab.space_filling({"a": (0, 1), "b": (0, 1)}, n)
        run = partial(lab.run_simulator, lambda a, b: a * b, design, verbose=False)
        if again:
            run(log=(path := next(paths)))
        return lambda: run(log=path if again else next(paths))

    def curves(points: int) -> Callable[[], object]:
        design, t = lab.space_filling({"a": (0, 1)}, 50), np.linspace(0, 1, points)
        return lambda: lab.run_simulator(lambda a: a * t, design, next(paths), verbose=False)

    def timeouts(n: int) -> Callable[[], object]:
        design = lab.space_filling({"a": (0, 1)}, n)
        return partial(lab.run_simulator, lambda a: a, design, verbose=False, timeout=10)

    yield "run_simulator with arrays", "entries", 100, curves
    yield "run_simulator with a timeout", "runs", 100, timeouts
    yield "run_simulator with a log", "runs", 500, partial(log, False)
    yield "run_simulator, all logged", "runs", 500, partial(log, True)


def _commands(root: Path) -> Iterator[Job]:
    init(root)
    run = partial(python, root / "run_all.py", "--mode", "teaching", "--force", "--only")
    main = f"import os, course_runner.cli as c; os.chdir({str(root)!r}); raise SystemExit(c.main())"
    command = partial(python, "-c", main)

    def own_table(what: str, size: int) -> Callable[[], object]:
        X, y = runs(**{"n": 1000} | {what: size})
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(root / "own.csv", index=False)
        return partial(run, "08", "--data", root / "own.csv")

    def own_simulator(what: str, size: int) -> Callable[[], object]:
        notebook = nbformat.read(next(root.glob("notebooks/13_*")), 4)
        for cell in notebook.cells:
            if "simulator" in cell.metadata.get("tags", []):
                cell.source = SIMULATOR.format(**{"D": 3, "points": 2} | {what: size})
        folder = root / "notebooks"
        nbformat.write(notebook, mine := folder / "mine.ipynb")

        def execute() -> None:
            for logs in root.rglob("runs-*.csv"):
                logs.unlink()
            python(
                "-m",
                "papermill",
                mine,
                root / "executed.ipynb",
                "--cwd",
                folder,
                "--log-level",
                "ERROR",
            )

        return execute

    def grading(students: int) -> Callable[[], object]:
        command("assign", "ps1")
        solved = nbformat.read(Path(__file__).parents[1] / "homework/ps1.ipynb", 4)
        solved.metadata = nbformat.read(root / "build/homework/ps1/ps1.ipynb", 4).metadata
        (folder := root / f"class of {students}").mkdir()
        for student in range(students):
            nbformat.write(solved, folder / f"{student}.ipynb")

        def grade() -> None:
            command("grade", "ps1", folder, "--out", root / "grades.csv", "--force")
            grades = pd.read_csv(root / "grades.csv")
            assert (grades["total"] == grades["possible"]).all()

        return grade

    yield "lesson 08, own table", "rows", 1000, partial(own_table, "n")
    yield "lesson 08, own table", "inputs", 6, partial(own_table, "D")
    yield "lesson 13, own simulator", "inputs", 3, partial(own_simulator, "D")
    yield "lesson 13, own simulator", "outputs", 2, partial(own_simulator, "points")
    yield "grade", "students", 2, grading


def _table(title: str, method: str, jobs: Iterator[Job], **timing: Any) -> Table:
    rows: list[dict[str, Any]] = []
    for name, what, size, make in jobs:
        small, large = (timed(make(n), **timing)[0] for n in (size, 10 * size))
        sizes = f"{size:,} to {10 * size:,} {what}"
        rows.append({"work": name, "from": sizes, "small, s": small, "large, s": large})
    slow = [row for row in rows if row["large, s"] > PATIENCE]
    worst = max(slow or rows, key=lambda row: row["large, s"] / row["small, s"])
    growth = worst["large, s"] / worst["small, s"]
    goal = f"no wait of over {PATIENCE:g} s has grown over {MOST_GROWTH}×"
    measured = f"{growth:.1f}×: {worst['work']}, {worst['from']}"
    return Table(title, method, rows, [Target(goal, measured, growth <= MOST_GROWTH)])


def tables() -> list[Table]:
    models = (
        "A damped swing that set no default: 200 runs in 6 inputs, but for the size that grows. "
        "The five queries are the std, two quantiles, the Jacobian, the density and a draw. A "
        "tree's leaves hold the covariance of all outputs, which costs the square of their number."
    )
    studies = "On a Gaussian process of that function from 100 runs. A batch has 10 new runs."
    commands = (
        "Wall seconds in teaching mode, on the same function. Lesson 08 goes through the runner, "
        "and lesson 13 is an edited copy in a kernel. Each student hands in the solved first "
        "problem set."
    )
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as root:
        return [
            _table("Fits and queries", models, itertools.chain(_fits(), _queries()), repeats=2),
            _table(
                "Studies and logs",
                studies,
                itertools.chain(_studies(), _mixed_studies(), _logs(Path(logs))),
                repeats=2,
            ),
            _table(
                "Notebooks and commands", commands, _commands(Path(root)), clock=time.perf_counter
            ),
        ]
