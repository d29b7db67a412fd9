"""`run_simulator`: what it keeps of a run, and its log."""

import csv
import functools
import io
import os
import re
import shutil
import subprocess
import sys
from dataclasses import make_dataclass

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from surrogate_lab import run_simulator, space_filling

X = space_filling({"a": (0, 1), "b": (-1, 1)}, 8).set_axis(list("stuvwxyz"))

MIXED = pd.DataFrame(
    {
        "h": [1 / 3, 1 / 3, 2e-7 / 3, 1e22 / 7, 0.5, 0.5],
        "n": [1, 1, 2, 3, 4, 4],
        "metal": pd.Categorical(["007", "007", "7", "None", '=a;"é",\r', "TRUE"]),
        "on": [True, True, False, True, False, False],
        "g": 9.81,
    }
)
run = functools.partial(run_simulator, verbose=False)


def simulator(a, b):
    if a == X["a"].iloc[0]:
        raise RuntimeError('=HYPERLINK("x"),\nsecond line')
    return {"sum": a + b, "-root": np.nan if b < -0.75 else a**0.5}


def counted(calls, f=simulator):
    def run(**row):
        calls.append(row)
        return f(**row)

    return run


def test_failures_are_recorded_and_a_second_call_runs_nothing(tmp_path, capsys):
    log, calls = tmp_path / "new" / "runs.csv", []
    runs = run_simulator(simulator, X, log, version="1")
    assert "100%" in capsys.readouterr().err
    assert list(runs) == ["a", "b", "sum", "-root", "error"] and runs.index.equals(X.index)
    assert runs["sum"].iloc[1:].equals((X["a"] + X["b"]).iloc[1:])
    assert runs["error"].iloc[0] == 'RuntimeError: =HYPERLINK("x"), second line'
    assert runs["error"].str.contains("NaN or infinity for -root").sum() == 1
    assert_frame_equal(run_simulator(counted(calls), X, log, version="1"), runs, check_exact=True)
    assert not calls and log.read_text().startswith("a,b,sum,'-root,error,simulator\n")


def test_a_log_cut_at_any_byte_goes_on_with_the_missing_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda file: None)  # no cut needs to wait for the disk
    log = tmp_path / "runs.csv"
    runs, whole = run_simulator(simulator, X, log, version="1"), log.read_bytes()
    for end in range(whole.index(b"\n") + 1, len(whole), 3):
        log.write_bytes(whole[:end])
        calls = []
        again = run_simulator(counted(calls), X, log, version="1")
        assert_frame_equal(again, runs, check_exact=True)
        assert len(calls) == 9 - whole[: end + 1].count(b"\n")  # a line end alone loses nothing
        assert log.read_bytes().strip() == whole.strip()


def test_a_killed_process_keeps_its_finished_runs(tmp_path):
    code = (
        "import os, pandas, surrogate_lab as lab; X = pandas.DataFrame({'a': range(6)});"
        "lab.run_simulator(lambda a: os._exit(9) if a == 4 else a / 3, X, '.', version=1)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    calls, points = [], pd.DataFrame({"a": range(6)})
    runs = run_simulator(counted(calls, lambda a: a / 3), points, tmp_path, version=1)
    assert calls == [{"a": 4}, {"a": 5}] and runs["y"].equals(points["a"] / 3)


def test_repeats_stay_separate_and_a_design_can_grow(tmp_path):
    rng, log = np.random.default_rng(0), tmp_path / "runs.csv"
    first = run_simulator(lambda a, b: rng.normal(), X.iloc[[0, 0, 1]], log)["y"].tolist()
    grown = run_simulator(lambda a, b: rng.normal(), X.iloc[[0, 0, 1, 0, 2]], log)["y"].tolist()
    assert grown[:3] == first and len(set(grown)) == 5


@pytest.mark.parametrize("other", [X + 1, X.rename(columns={"b": "c"}), X[["a"]], X.assign(c=1)])
def test_a_log_of_other_inputs_is_refused_and_kept(tmp_path, other):
    log = tmp_path / "runs.csv"
    run_simulator(simulator, X, log)
    before = log.read_bytes()
    with pytest.raises(ValueError, match="left as it is"):
        run_simulator(simulator, other, log)
    assert log.read_bytes() == before


def never(**row):
    pytest.fail(f"{row} was run again")


@pytest.mark.parametrize(
    ("answer", "cells"),
    [
        (np.array([[2]]), {"y": 2}),
        (b"2.5\n", {"y": 2.5}),
        ((1, np.array([2, 3])), {"y[0]": 1, "y[1][0]": 2, "y[1][1]": 3}),
        ({"T": range(2), "state": "007"}, {"T[0]": 0, "T[1]": 1, "state": "007"}),
        ({"tip": {"u": 1 + 2j}, "note": ""}, {"tip.u.real": 1, "tip.u.imag": 2, "note": ""}),
        ({"a": 5, "error": 0.25}, {"a_out": 5, "error_out": 0.25}),
        (pd.Series({"u": 1, "v": "two\nlines"}), {"u": 1, "v": "two\nlines"}),
        (pd.DataFrame({"t": [4, 5]}), {"t[0]": 4, "t[1]": 5}),
        (make_dataclass("Answer", ["mass"])(3), {"mass": 3}),
    ],
)
def test_whatever_a_run_returns_is_kept_and_logged(tmp_path, answer, cells):
    runs = run(lambda a, b: answer, X[:1], tmp_path, version="v")
    assert runs.iloc[0].to_dict() == X.iloc[0].to_dict() | cells | {"error": ""}
    assert_frame_equal(run(never, X[:1], tmp_path, version="v"), runs, check_exact=True)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (np.ma.masked, "NaN or infinity for y"),
        (np.ma.array([1, 2], mask=[0, 1]), "NaN or infinity for y[1]"),
        ({"u": 1, "v": None}, "NaN or infinity for v"),
        ({"u": pd.NA}, "NaN or infinity for u"),
        (None, "nothing"),
        ([], "nothing"),
    ],
)
def test_a_missing_value_fails_and_a_design_of_failures_warns(answer, why):
    with pytest.warns(RuntimeWarning, match="All 8 runs failed"):
        assert set(run(lambda a, b: answer, X)["error"]) == {f"returned {why}"}


def test_an_input_named_y_keeps_its_column():
    with pytest.warns(UserWarning, match="y_out"):
        runs = run(lambda a, y: a - y, X.rename(columns={"b": "y"}))
    assert runs["y"].equals(X["b"]) and runs["y_out"].equals(X["a"] - X["b"])


def passing(f, **more):
    return functools.wraps(f)(lambda **row: f(**row, **more))


@pytest.mark.parametrize("f", [lambda a: 0, lambda a, b, c: 0, passing(lambda a, c: 0)])
def test_wrong_names_stop_the_call_and_are_not_logged(tmp_path, f):
    with pytest.raises(ValueError, match=r"X has the columns \['a', 'b'\]"):
        run(f, X, tmp_path / "runs.csv")
    assert (run(lambda a, b: 1, X, tmp_path / "runs.csv")["y"] == 1).all()


def test_a_decorator_may_supply_an_argument():
    assert (run(passing(lambda a, b, c: c, c=4), X)["y"] == 4).all()


def test_ctrl_c_keeps_the_finished_runs():
    def f(a):
        if a == 2:
            raise KeyboardInterrupt
        return -a

    with pytest.raises(KeyboardInterrupt) as stop:
        run(f, pd.DataFrame({"a": range(4)}))
    assert stop.value.runs["y"].tolist() == [0, -1]


@pytest.mark.parametrize("options", [{}, {"capture_output": True}, {"stdout": -1, "stderr": -2}])
def test_the_end_of_a_programs_stderr_is_the_reason(options):
    code = "import sys; sys.exit('chatter ' * 999 + 'mesh too'.upper())"

    def f(a):
        try:
            return a or subprocess.run([sys.executable, "-c", code], check=True, **options)
        except subprocess.CalledProcessError as error:
            raise RuntimeError("no solution") from error

    failed, worked = run(f, pd.DataFrame({"a": [0, 1]}))["error"]
    assert re.fullmatch("RuntimeError: no solution.{,600}chatter MESH TOO", failed) and not worked


def test_every_run_starts_in_the_callers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def f(a):
        os.mkdir(f"case{a}")
        os.chdir(f"case{a}")
        return a

    run(f, pd.DataFrame({"a": [1, 2]}), "runs.csv")
    assert (tmp_path / "case2").is_dir() and pd.read_csv("runs.csv")["y"].tolist() == [1, 2]


def seeded(h, n, metal, on, g, seed):
    assert [type(x) for x in (h, n, metal, on, g, seed)] == [float, int, str, bool, float, int]
    return {"curve": np.random.default_rng(seed).normal(size=n + 1), "echo": metal}


def test_each_run_has_a_seed_that_survives_reordering_and_a_deleted_line(tmp_path):
    log = tmp_path / "runs.csv"
    runs = run(seeded, MIXED, log)
    assert (runs["error"] == "").all() and runs["seed"].nunique() == 6
    assert runs["curve[0]"].tolist() == [np.random.default_rng(s).normal() for s in runs["seed"]]
    assert run(seeded, MIXED.iloc[[3, 0], ::-1])["seed"].equals(runs["seed"].iloc[[3, 0]])
    header, _, *lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([header, *lines]))
    assert_frame_equal(run(seeded, MIXED, log), runs, check_exact=True)
    assert "seed" not in run(lambda a, b, seed=1: seed, X)


def resave(log, digits=15, comma=".", encoding="utf-8", end=None, **dialect):
    def shown(cell):
        if re.fullmatch(r"-?\d+(\.\d+|(\.\d+)?e[-+]\d+)", cell):
            return f"{float(cell):.{digits}G}".replace(".", comma)
        return cell.upper() if cell in ("True", "False") else cell

    header, *lines = csv.reader(io.StringIO(log.read_bytes().decode(), newline=""))
    lines = [header, *([*map(shown, line)] for line in lines[::-1]), [""] * len(header) * (not end)]
    csv.writer(text := io.StringIO(), **dialect).writerows(lines)
    log.write_bytes(text.getvalue()[:end].encode(encoding))


@pytest.mark.parametrize(
    "how",
    [
        {"encoding": "utf-8-sig"},
        {"delimiter": ";", "comma": ","},
        {"delimiter": "\t", "quoting": csv.QUOTE_ALL},
        {"end": -4},
    ],
)
def test_a_log_that_a_spreadsheet_has_sorted_and_saved_resumes(tmp_path, how):
    log, calls = tmp_path / "runs.csv", []
    run(seeded, MIXED[:5], log, version="1.10")
    resave(log, **how)
    f = functools.wraps(seeded)(counted(calls, seeded))
    for _ in range(2):
        assert_frame_equal(run(f, MIXED, log, version="1.10"), run(seeded, MIXED), rtol=1e-14)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("how", "cause"), [({"digits": 9}, "rounded"), ({"encoding": "cp1252"}, "UTF-8")]
)
def test_a_log_that_a_spreadsheet_has_spoilt_is_not_run_again(tmp_path, how, cause):
    run(seeded, MIXED, tmp_path)
    (log,) = tmp_path.glob("*.csv")
    resave(log, **how)
    with pytest.raises(ValueError, match=cause):
        run(seeded, MIXED, tmp_path)


def test_notes_are_kept_and_an_erased_reason_is_run_again(tmp_path):
    log, points = tmp_path / "runs.csv", pd.DataFrame({"a": [0, 1, 2]})
    run(lambda a: 1 / a, points[:2], log, version="v")
    pd.read_csv(log).assign(error="", note=["odd", "fine"]).to_csv(log, index=False)
    assert run(lambda a: -1, points, log, version="v")["y"].tolist() == [-1, 1, -1]
    assert pd.read_csv(log)["note"].fillna("").tolist() == ["odd", "fine", "", ""]


def test_a_point_close_to_a_logged_one_is_another_point(tmp_path):
    run(lambda a: a, pd.DataFrame({"a": [0.5]}), tmp_path)
    close = pd.DataFrame({"a": [np.nextafter(0.5, 1), 0.5, 0.5 + 1e-10]})
    assert run(lambda a: a, close, tmp_path)["y"].equals(close["a"])


def test_a_run_cut_inside_its_text_is_run_again(tmp_path):
    log, points = tmp_path / "runs.csv", pd.DataFrame({"a": [1, 2]})
    runs = run(lambda a: {"note": "one\ntwo"}, points, log)
    log.write_bytes(log.read_bytes().rpartition(b"two")[0])
    assert_frame_equal(run(lambda a: {"note": "one\ntwo"}, points, log), runs)


OLD_DESIGN = pd.DataFrame(
    {"h": [0.1, 1 / 3, 1 / 3, 2 / 7], "n": [1, 2, 2, 0], "metal": ["steel", "304", "304", "-"]}
)


@pytest.mark.parametrize("name", ["file.csv", "folder"])
def test_a_log_of_release_0_2_resumes_after_one_confirmation(root, tmp_path, name):
    old = shutil.copytree(root / "tests" / "data" / "run_log_1", tmp_path / "old")
    label = pd.read_csv(old / "file.csv")["simulator"][0]
    with pytest.raises(ValueError, match=f"earlier release.*version='{label}'"):
        run(never, OLD_DESIGN, old / name)
    runs = run(never, OLD_DESIGN, old / name, version=label)
    assert runs["ratio"][:3].tolist() == [0.1, 1 / 6, 1 / 6] and "ZeroDiv" in runs["error"][3]
    assert_frame_equal(run(never, OLD_DESIGN, old / name), runs)
    assert_frame_equal(run(never, OLD_DESIGN, old / "named.csv", version="1.10"), runs)
