"""A log's runs are reused for the simulator that made them, and for no other."""

import ast
import functools
import re
import subprocess
import sys
import types
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.sparse import linalg

from surrogate_lab import run_simulator

X = pd.DataFrame({"a": np.linspace(0.1, 0.8, 8)})
run = functools.partial(run_simulator, verbose=False)

MODEL = """
from numpy.typing import NDArray
import functools, logging, threading, numpy as np, pandas as pd, scipy.stats, torch, helper
RATE, rng, lock, logger = 0.5, np.random.default_rng(), threading.Lock(), logging.getLogger("m")
table, grid, names = pd.DataFrame({"w": [1.5]}), np.arange(3), {"u", "v", "w"}
law, weight = scipy.stats.norm(7), torch.tensor([2.5])

class Model:
    def __init__(self):
        self.scale = 11
    def __call__(self, a):
        return self.scale * a + self.shift
    @property
    def shift(self):
        return 13

@functools.cache
def power(a, by=17):
    return a**by

model, twice = Model(), np.vectorize(functools.partial(lambda a, n: a * n, n=19))

def f(a):  # a comment
    with lock:
        logger.debug(names)
    total = sum(RATE * g for g in grid) + table["w"][0] + law.rvs() + weight.item()
    return total + model(a) + power(a) + twice(a) + helper.g(a) + rng.normal()
"""
EDITS = ["0.5", "1.5", "(3", "(7", "2.5", "11", "13", "17", "19"]


def model_of(source, helper="def g(a): return a"):
    module, space = types.ModuleType("__main__"), {"__name__": "__main__"}
    exec(helper, vars(module))
    exec(source.replace(", helper", ""), space := space | {"helper": module})
    return space["f"]


def test_a_changed_simulator_never_gets_the_old_runs(tmp_path):
    log, points = tmp_path / "runs.csv", X
    runs, before = run_simulator(model_of(MODEL), points, log), log.read_bytes()
    assert (runs["error"] == "").all()
    same = model_of(MODEL.replace("# a comment", "\n    # another") + "item = rvs = 1")
    assert_frame_equal(run_simulator(same, points, log), runs)
    changed = [model_of(MODEL.replace(number, number + "1")) for number in EDITS]
    for f in (*changed, model_of(MODEL, "def g(a): return -a")):
        with pytest.raises(ValueError, match="another simulator") as refusal:
            run_simulator(f, points, log)
    assert log.read_bytes() == before
    version = re.search("version='(.*)'", str(refusal.value))[1]
    assert_frame_equal(run_simulator(f, points, log, version=version), runs)


def test_a_new_process_knows_the_simulator_until_its_module_changes(tmp_path):
    run = "import surrogate_lab as lab; lab.run_simulator(f, pd.DataFrame({'a': [1.0]}), '.')\n"
    run += "from pathlib import Path; print(len(list(Path().glob('*.csv'))))\n"
    edit = "Path('helper.py').write_text('def g(a): return 2 * a')\n"
    edit += "import importlib; importlib.reload(helper)\n"
    (tmp_path / "helper.py").write_text("def g(a): return a")
    for code, logs in [(run, [b"1"]), (run + edit + run, [b"1", b"2"])]:
        command = [sys.executable, "-c", MODEL + code]
        assert subprocess.check_output(command, cwd=tmp_path).split() == logs


def test_a_folder_says_why_it_starts_a_new_log(tmp_path):
    first = run(model_of(MODEL), X[:5], tmp_path)
    edited = model_of(MODEL.replace("0.5", "0.25"))
    with pytest.warns(UserWarning, match="5 runs .*: RATE has changed") as said:
        assert not run(edited, X[:5], tmp_path).equals(first)
    assert_frame_equal(run(model_of(MODEL), X[3:], tmp_path)[:2], first[3:])
    run(edited, X[:5], tmp_path, version=re.search("version='(.*)'", str(said[0].message))[1])
    assert_frame_equal(run(edited, X[:5], tmp_path), first)


@pytest.mark.parametrize(
    ("source", "old", "new", "named"),
    [
        ("g = np.exp\ndef f(a): return g(a)", "exp", "log", "g"),
        ("def f(a): return np.exp(a)", "exp", "log", "the code of simulator"),
        ("g, h = np.exp, np.log\nk = g\nf = lambda a: g(a) * h(a) * k(a)", "= g", "= h", "k"),
        ("g = lambda a, k: k\nf = update_wrapper(partial(g, k=2), g)", "2", "3", "simulator"),
        ("def f(a): return f.k\nf.k = 2", "2", "3", "simulator"),
        ("class K(enum.Enum): A = 2\nk = K.A\nf = lambda a: k.value", "2", "3", "k"),
        ("class S:\n __slots__ = 'k'\ns = S()\ns.k = 2\nf = lambda a: s.k", "2", "3", "s"),
        ("class S:\n @cache\n def __call__(self, a): return 2\nf = S()", "2", "3", ".*S.__call__"),
        (
            "class S:\n k = property(lambda s: s.v, lambda s, a: setattr(s, 'v', 2 * a))\n"
            "def f(a):\n s = S()\n s.k = a\n return s.k",
            "2",
            "3",
            "the code of S.k",
        ),
        (
            "class S:\n @np.errstate(all='ignore')\n def go(self, a): return self.k\n"
            "s = S()\ns.k = 2\nf = s.go",
            "2",
            "3",
            "simulator.k",
        ),
    ],
)
def test_a_change_is_named(tmp_path, source, old, new, named):
    source = f"import enum, numpy as np\nfrom functools import *\n{source}"
    log = tmp_path / "runs.csv"
    assert run(model_of(source), X, log).equals(run(model_of(source), X, log))
    with pytest.raises(ValueError, match=f"another simulator: {named}.*has changed"):
        run(model_of(source.replace(old, new)), X, log)


@pytest.mark.parametrize("name", ["runs.csv", "runs/"])
def test_what_cannot_be_compared_is_named_with_both_ways_on(tmp_path, name):
    def solver(k):
        lu = linalg.splu(sparse.csc_array([[1 / k]]))
        return lambda a: lu.solve(np.array([a]))

    log = f"{tmp_path}/{name}"
    run(solver(2), X, log)
    with pytest.raises(ValueError, match=r"no way to tell whether lu \(SuperLU\)") as refusal:
        run(solver(4), X, log)
    anew, keep = map(ast.literal_eval, re.findall("(?:log|version)=('.*?')", str(refusal.value)))
    assert run(solver(4), X, anew)["y"].equals(4 * X["a"])
    assert run(solver(4), X, log, version=keep)["y"].equals(2 * X["a"])


BUSY = """
import dataclasses, functools, numpy as np, scipy.sparse.linalg
calls, memo = 0, {}
A = scipy.sparse.csr_array(([1.0, 2.0, 3.0], [1, 0, 1], [0, 2, 3]))

@dataclasses.dataclass
class Plate:
    k: float = 2
    @functools.cached_property
    def lu(self):
        return scipy.sparse.linalg.splu(A.tocsc())
plate = Plate()

def f(a):
    global calls
    calls += 1
    memo[a] = np.sum(scipy.sparse.linalg.spsolve(A, np.ones(2)) + plate.lu.solve(np.ones(2)))
    return memo[a] if a not in {1, 2} else 0
"""


@pytest.mark.filterwarnings("error")
def test_counters_caches_and_notebook_cells_are_no_change(tmp_path):
    script, cells = model_of(BUSY), {"__name__": "__main__"}
    for cell in ast.parse(BUSY).body:
        exec(ast.unparse(cell), cells)
    run(script, X[:2], tmp_path)
    run(script, X[:5], tmp_path)
    run(cells["f"], X, tmp_path)
    assert (script.__globals__["calls"], cells["calls"]) == (5, 3)


def test_an_import_in_the_body_counts_unless_pip_installed_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (info := tmp_path / "elsewhere-1.dist-info").mkdir()
    (info / "RECORD").write_text("elsewhere.py,,\n")
    for name in "elsewhere", "mine":
        (tmp_path / f"{name}.py").write_text("from numpy.typing import NDArray\nK = 1")
    f, log = model_of("def f(a):\n import elsewhere, mine\n return mine.K"), tmp_path / "runs.csv"
    run(f, X, log)
    import_module("elsewhere").K = import_module("mine").K = 2
    with pytest.raises(ValueError, match=r"simulator: mine\.K has changed"):
        run(f, X, log)
