"""Small courses for the runner's tests, and one thread of arithmetic for every test."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ.pop("RUN_MODE", None)

ROOT = Path(__file__).parents[1]
PARAMETERS = 'import os\nRUN_MODE = os.environ.get("RUN_MODE", "teaching")\nSEED = 0\n'

# Leaves the files that a Lesson leaves, without the seconds that torch takes to load.
DRAW = """
from pathlib import Path
from PIL import Image
from surrogate_lab.course import outputs, provenance
folder = Path(os.environ["SURROGATE_LAB_STAGING"])
for name in {figures!r}:
    for kind in ("png", "pdf"):
        Image.new("L", (40, 20), SEED % 256).save(folder / f"{{name}}.{{kind}}")
"""
FINISH = """
outputs.write_manifest(folder, {stem!r}, dict(
    format_version=1, lesson={stem!r}, seed=SEED, library_hash=provenance.library_hash(),
    source_hash=provenance.notebook_hash(Path({stem!r} + ".ipynb")),
    code_hash=provenance.code_hash(Path({stem!r} + ".ipynb")),
    figures={{name: dict(alt=name) for name in {figures!r}}}, numbers=dict(seed=SEED), timings={{}},
))
"""


# These files take longest. They go first, so that the two workers of `make test` end together.
SLOW = ["course", "homework", "runner", "student_edits", "jupyterlab", "interface", "gp"]
SLOW += ["own_simulator", "deep", "bad_rows", "trees_estimators", "linear_estimators"]
SLOW += ["uncertainty", "searches", "studies", "random_problems", "runs_workers", "interrupts"]


def pytest_collection_modifyitems(items):
    places = {f"test_{name}.py": place for place, name in enumerate(SLOW)}
    items.sort(key=lambda item: places.get(item.path.name, len(SLOW)))


class Course:
    """A course folder with the real `run_all.py` and theme, and no lessons yet."""

    def __init__(self, root):
        self.root = root
        (root / "notebooks").mkdir(parents=True)
        (root / "presentation" / "lessons").mkdir(parents=True)
        for path in (ROOT / "run_all.py", *ROOT.glob("presentation/*.typ")):
            shutil.copy(path, root / path.relative_to(ROOT))
        self.figures = root / "presentation" / "figures" / "smoke"
        self.build = root / "build" / "smoke"

    def write(self, stem, *sources, parameters=""):
        first = nbformat.v4.new_code_cell(PARAMETERS + parameters)
        first.metadata.tags = ["parameters"]
        cells = [nbformat.v4.new_code_cell(s) if isinstance(s, str) else s for s in sources]
        notebook = nbformat.v4.new_notebook(cells=[first, *cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
        nbformat.write(notebook, self.root / "notebooks" / f"{stem}.ipynb")

    def add(self, stem, figures=None, middle="pass", parameters=""):
        """A quick lesson that draws its figures, runs `middle` as cell 4, and finishes."""
        names = {"stem": stem, "figures": figures or [stem[3:]]}
        cells = (DRAW.format(**names), middle, FINISH.format(**names))
        self.write(stem, *cells, parameters=parameters)

    def start(self, *arguments, mode="smoke", env=None, cwd=None):
        return subprocess.Popen(
            [sys.executable, self.root / "run_all.py", *arguments],
            cwd=cwd or self.root.parent,
            env=os.environ | {"RUN_MODE": mode} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def command(self, *arguments, status=0):
        """`surrogate-lab`, in the course's folder."""
        main = "import sys, course_runner.cli as cli; sys.exit(cli.main())"
        done = subprocess.run(
            [sys.executable, "-c", main, *arguments], cwd=self.root, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    @contextlib.contextmanager
    def editing(self, stem):
        """The notebook's cells, which are saved afterwards."""
        path = self.root / "notebooks" / f"{stem}.ipynb"
        notebook = nbformat.read(path, 4)
        yield notebook.cells
        nbformat.write(notebook, path)

    def published(self):
        return {path.name: path.read_bytes() for path in self.figures.iterdir()}

    def assert_same_figures(self, other, stem):
        mine, theirs = self.published(), other.published()
        manifests = [
            json.loads(files[f"{stem}.json"]) | {"timings": {}} for files in (mine, theirs)
        ]
        assert manifests[0] == manifests[1]
        names = [name for name, figure in manifests[0]["figures"].items() if not figure["timing"]]
        files = [f"{name}.{kind}" for name in names for kind in ("png", "pdf")]
        assert files and not [file for file in files if mine[file] != theirs[file]]


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "cours d'été {0} {x}")


@pytest.fixture(scope="session")
def make_course():
    return Course


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    from course_runner.equations import find_chromium

    chromium = find_chromium()
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        instance = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield instance
        instance.close()
