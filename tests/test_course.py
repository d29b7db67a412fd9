"""The real course in smoke mode, in a copy whose path has spaces, braces and accents."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup

from course_runner.scaffold import init
from surrogate_lab.course.layout import Layout


@pytest.fixture(scope="module")
def smoke(tmp_path_factory, make_course):
    course = make_course(tmp_path_factory.mktemp("course") / "cours d'été {0} {x}")
    init(course.root)
    course.run()
    course.stems = Layout(course.root, "smoke").lessons()
    course.manifests = {s: json.loads(course.published()[f"{s}.json"]) for s in course.stems}
    return course


def test_every_lesson_leaves_figures_and_true_claims(smoke):
    assert len(smoke.stems) >= 8
    files = smoke.published()
    for manifest in smoke.manifests.values():
        assert len(manifest["figures"]) >= 3
        assert manifest["claims"] and all(claim["holds"] for claim in manifest["claims"])
        for name, figure in manifest["figures"].items():
            assert figure["alt"]
            assert files[f"{name}.png"].startswith(b"\x89PNG")
            assert files[f"{name}.pdf"].startswith(b"%PDF")
    assert (smoke.build / "slides.pdf").exists()
    assert smoke.run().count("skipped") == len(smoke.stems)


def test_no_lesson_prints_a_warning(smoke):
    for path in smoke.build.glob("notebooks/*.ipynb"):
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
        assert not [o.text for o in outputs if "Warning" in o.get("text", "")], path.name


def test_lesson_03_replicates_the_published_errors(smoke):
    numbers = smoke.manifests["03_borehole_deep_vs_linear"]["numbers"].values()
    assert pytest.approx([15.5181, 2.9713, 2.7250, 2.7795], abs=5e-5) in list(numbers)


@pytest.mark.parametrize(
    "command",
    [
        ["papermill", "NOTEBOOK", "out.ipynb", "-p", "RUN_MODE", "smoke"],
        ["nbconvert", "NOTEBOOK", "--execute", "--to", "notebook", "--output-dir", "out"],
    ],
    ids=lambda command: command[0],
)
def test_other_clients_give_the_same_bytes(smoke, course, command, monkeypatch):
    stem = "05_difftree_failure_modes" if command[0] == "papermill" else "04_differentiable_trees"
    init(course.root)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(variable)
    monkeypatch.setenv("RUN_MODE", "smoke" if command[0] == "nbconvert" else "teaching")
    command = [word.replace("NOTEBOOK", f"notebooks/{stem}.ipynb") for word in command]
    subprocess.run([sys.executable, "-m", *command], cwd=course.root, check=True)
    course.assert_same_figures(smoke, stem)


def test_handouts_have_no_solutions(smoke):
    index = BeautifulSoup((smoke.build / "site" / "index.html").read_bytes(), "html.parser")
    links = {link["href"] for link in index.find_all("a")}
    for stem in smoke.stems:
        assert {f"{stem}.html", f"notebooks/{stem}.ipynb"} <= links
        handout = (smoke.build / "site" / "notebooks" / f"{stem}.ipynb").read_text()
        assert "NotImplementedError" in handout and "<summary>Solution" not in handout
        assert "<summary>Solution" not in (smoke.build / "site" / f"{stem}.html").read_text()


def test_the_site_shows_mathematics_and_figures_offline(smoke, browser):
    page = browser.new_context(offline=True).new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for stem in smoke.stems:
        page.goto((smoke.build / "site" / f"{stem}.html").as_uri())
        heights = page.locator("math").evaluate_all("all => all.map(m => m.scrollHeight)")
        assert heights and max(heights) > 0
        prose = "".join(page.locator(".text_cell").all_inner_texts())
        assert not re.findall(r"\$|\\[a-z]+", prose), stem
        images = page.locator("img").evaluate_all("all => all.map(i => [i.naturalWidth, i.alt])")
        assert all(width > 0 and not alt.startswith("No description") for width, alt in images)
        alts = {figure["alt"] for figure in smoke.manifests[stem]["figures"].values()}
        assert alts <= {alt for _, alt in images}
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_no_page_scrolls_sideways_on_a_phone(smoke, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    for stem in ("index", *smoke.stems):
        page.goto((smoke.build / "site" / f"{stem}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, stem


def test_a_users_table_gets_a_report(smoke, tmp_path):
    before = smoke.published()
    rows = [f"{i % 7},5;{i * 37 % 101};{2 * (i % 7) + i * 37 % 101 / 50:.2f}" for i in range(120)]
    table = "\n".join(["Mesures", "<b>$a$;_débit #1;Coût $", *rows]).replace(".", ",")
    (tmp_path / "essais.csv").write_text(table, encoding="cp1252")
    smoke.run("--only", "08", "--data", "essais.csv", "--target", " COÛT $", cwd=tmp_path)
    (report,) = smoke.root.glob("reports/essais-*/smoke/report.html")
    text = BeautifulSoup(report.read_bytes(), "html.parser").get_text()
    assert "<b>$a$" in text and "_débit #1" in text
    assert smoke.published() == before


def test_the_settings_reach_the_report_and_the_file_is_parsed_once(course, tmp_path):
    init(course.root)
    rows = [
        f"F{i % 12}:2021-03-{1 + i % 28:02}:{'NS'[i % 2]}:{i * 5 % 7}:{i}:"
        f"{i * 5 % 7 + i % 2 * 9 + i % 3}"
        for i in range(90)
    ]
    rows[3], rows[20] = "F1:2021-03-02:N:1:3:n.d.", "F1:2021-03-02:N:40000:20:3"
    (tmp_path / "t.txt").write_text(
        "\n".join(["a:b:c:d:e:f", "firm:sold:side:rooms:leak:y", *rows])
    )
    # Python tells this hook of each file that the runner or its kernel opens.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "def log(event, args):\n"
        "    if event == 'open' and str(args[0]).endswith('t.txt'):\n"
        "        if any(f.function == 'read_table' for f in __import__('inspect').stack(0)):\n"
        f"            open({str(tmp_path / 'log')!r}, 'a').write('x')\n"
        "sys.addaudithook(log)\n"
    )
    options = "--separator : --header 2 --missing n.d. --group firm --leave-out leak --wanted 12.5"
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    course.run("--data", "t.txt", *options.split(), cwd=tmp_path, env=env)
    assert (tmp_path / "log").read_text() == "x"
    (report,) = course.root.glob("reports/t-*/smoke/report.html")
    page = BeautifulSoup(report.read_bytes(), "html.parser")
    text = " ".join(page.get_text(" ").split())
    assert page.h2.text == "Summary"
    for told in ("23 rooms 40000", "12 such groups", "leak unwanted", "gives 12.5", "HEADER = 2"):
        assert told in text
    best = re.search(r"models, the (.+?) predicts", text)[1]
    assert f"Can it be trusted? The {best}" in text
    assert re.search(r"sold 2021-03-\d\d the same side [NS] the same rooms \d (\d|the same) ", text)


def test_each_choice_of_settings_has_its_own_report(tmp_path):
    layout, table = Layout(tmp_path, "smoke"), {"DATA": "t.xlsx"}
    others = [{}, {"SHEET": 2}, {"GROUP": "firm"}, {"MISSING": []}, {"LEAVE_OUT": ["a"]}]
    folders = {layout.report(table | other, seed) for other in others for seed in (0, 1)}
    assert len(folders) == 10
    in_notebook = table | {"SHEET": 2, "GROUP": "", "KEEP": [], "HEADER": None}
    assert layout.report(in_notebook, 0) == layout.report(table | {"SHEET": "2"}, 0)


def test_a_lesson_from_the_guide(course, root):
    guide = (root / "docs" / "instructors.md").read_text().split("## Adding a lesson")[1]
    parameters, *cells = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    course.write("20_monte_carlo", *cells, parameters=parameters)
    slides = re.search(r"```typst\n(.*?)```", guide, re.DOTALL)[1]
    (course.root / "presentation" / "lessons" / "20_monte_carlo.typ").write_text(slides)
    course.run()
    assert "monte_carlo_error.png" in course.published()
    assert (course.build / "slides.pdf").exists()
    assert "Not started" in (course.build / "site" / "20_monte_carlo.html").read_text()
    for name in ("20_monte_carlo.html", "notebooks/20_monte_carlo.ipynb"):
        assert "ddof" not in (course.build / "site" / name).read_text()


def test_the_committed_figures_build_the_production_deck(course, root):
    init(course.root)
    drafts = shutil.ignore_patterns("smoke", "teaching", "*.pdf")
    shutil.copytree(root / "presentation" / "figures", course.figures.parent, ignore=drafts)
    course.run("--slides-only", mode="")
    assert (course.root / "build" / "production" / "slides.pdf").exists()


def test_the_wheel_carries_the_course(root, tmp_path, monkeypatch):
    def python(*arguments, cwd=tmp_path):
        subprocess.run([sys.executable, *arguments], cwd=cwd, check=True)

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, root)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    command = (
        "import sys, course_runner.cli as cli; "
        "assert 'installed' in cli.__file__; sys.exit(cli.main())"
    )

    mine = tmp_path / "class" / "notebooks" / "01_linear_active_subspaces.ipynb"
    mine.parent.mkdir(parents=True)
    mine.write_text("my work")
    python("-c", command, "init", "class")
    assert mine.read_text() == "my work"
    python("-c", command, "run", "--mode", "smoke", "--only", "08", cwd=mine.parent)
    assert len(list(tmp_path.glob("class/presentation/figures/smoke/*.png"))) >= 3
    for name in ("run_all.py", "course.toml", "presentation/diagrams.typ", "docs/instructors.md"):
        assert (tmp_path / "class" / name).read_bytes() == (root / name).read_bytes()
    python("-c", command, "new", "mine", cwd=mine.parent)
    assert (tmp_path / "installed/course_runner/course/homework/ps1.ipynb").exists()
