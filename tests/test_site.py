"""The site: the parts that build it, and, under the marker `site`, the result in a browser."""

import inspect
import io
import json
import re
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import PIL.Image
import pytest
from accessibility import barriers
from bs4 import BeautifulSoup
from jupyter_lab import LAPTOP, launch_chromium

pytest.importorskip("myst_nb", reason="needs the `site` extra")

import site_api
import site_explorers
import site_notebooks
import site_pages
import site_recorder
from build_site import SITE
from site_formulas import mathml
from site_pages import ROOT

from eyelab.plots.canvas import Plot
from eyelab.widgets.explorer import PLACEHOLDER, Explorer, menu, slider

PHONE = {"width": 360, "height": 740}


class Swatch(Plot):
    """A picture of one colour, from which a test can read the settings that drew it."""

    def __init__(self):
        super().__init__("a", height=1)

    def draw(self, red, green, blue=0):
        self.colour = (red, {"dark": 0, "light": 200}[green], blue)
        return f"<i>{red}</i> and {green}"

    def pixels(self, scale=1):
        return np.full((16, 16, 3), self.colour, np.uint8)


@pytest.fixture
def swatches(tmp_path):
    explorer = Explorer(
        Swatch(),
        red=slider("red", 5, 0, 220),
        green=menu("<b>green</b>", ["dark", "light"], "light"),
        blue=slider("blue", 50, 0, 255),
    )
    site_recorder.record(explorer, tmp_path / "0", {"red": 77})
    assert explorer.plot.colour == (5, 200, 50)  # the lesson goes on from where it was
    return tmp_path / "0"


def test_each_recorded_picture_shows_its_own_settings(swatches):
    explorer = site_explorers.describe(swatches)
    readouts = explorer["readouts"]
    assert len(readouts) == 24 and explorer["fixed"] == ["blue"]
    assert [readouts[i] for i in (0, explorer["first"], -1)] == [
        ["0", "dark"],
        ["77", "light"],
        ["220", "light"],
    ]
    for number, (red, green) in enumerate(readouts):
        colour = np.asarray(PIL.Image.open(swatches / f"{number}.webp"), int)[8, 8]
        assert colour == pytest.approx([int(red), 200 * (green == "light"), 50], abs=4)
        assert explorer["descriptions"][number] == f"<i>{red}</i> and {green}"


def test_checks_are_folded_with_the_output_and_the_rest_of_the_code_stays():
    output = nbformat.v4.new_output("stream", text="✓")
    code = 'a = 1\nconfirm(\n    "it is 1", a == 1\n)\nfor b in c:\n    confirm("d", b)\nPlot(a)'
    shown, folded = site_notebooks.fold_checks(nbformat.v4.new_code_cell(code, outputs=[output]))
    assert (shown.source, shown.outputs) == ('a = 1\nfor b in c:\n    confirm("d", b)\nPlot(a)', [])
    assert (folded.source, folded.outputs) == ('confirm(\n    "it is 1", a == 1\n)', [output])
    assert folded.metadata.tags == ["hide-input"]


def test_a_lesson_runs_to_its_last_explorer_and_again_only_if_its_code_changes(tmp_path):
    lesson, cache, runs = tmp_path / "01_tiny.ipynb", tmp_path / "cache", tmp_path / "runs"
    shown = nbformat.v4.new_output("execute_result", {"text/plain": PLACEHOLDER})
    code = f"""
import numpy as np
from eyelab.plots.canvas import Plot
from eyelab.widgets.explorer import Explorer, menu, slider
{inspect.getsource(Swatch)}
with open("runs", "a") as file:
    file.write("x")
Explorer(Swatch(), red=slider("red", 0, 0, 2), green=menu("green", ["dark"]))
"""

    def draw(prose, code, package):
        cells = [
            nbformat.v4.new_markdown_cell(prose),
            nbformat.v4.new_code_cell(code, outputs=[shown]),
            nbformat.v4.new_code_cell("1 / 0"),
        ]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), lesson)
        return site_explorers.draw(lesson, cache, package)

    folder = draw("one", code, "a")
    assert len(list(folder.glob("0/*.webp"))) == 3
    assert draw("two", code, "a") == folder and runs.read_bytes() == b"x"
    assert draw("two", code, "b") != folder and runs.read_bytes() == b"xx"
    with pytest.raises(RuntimeError, match="saved with 1 explorers, but drew 0"):
        draw("two", "pass", "a")


def test_the_api_finds_each_way_of_importing():
    program = """
import eyelab.metrics as scores
from eyelab import geometry
from eyelab.data import load_faces as load
from numpy import zeros
eyelab.read_image, geometry.scale_boxes, scores.box_iou, load.attribute
geometry.assigned = 1
"""
    assert site_api.names_used(program) == {
        "eyelab.data.load_faces",
        "eyelab.geometry",
        "eyelab.geometry.scale_boxes",
        "eyelab.metrics.box_iou",
        "eyelab.read_image",
    }


@pytest.mark.parametrize(
    "link, adapted",
    [
        ("[a](api.md#model-files)", "[a](api.md#model-files)"),
        ("[a](../notebooks/glossary.ipynb#Niu's-way)", "[a](../notebooks/glossary.ipynb#nius-way)"),
        ("[a](../instructor/assignments/a1_label_maps.jinja)", "a"),
        ("[a](../notebooks)", "[a](../notebooks/00_start_here.ipynb)"),
        ("[a](../notebooks/assignments)", "[a](../notebooks/assignments/index.md)"),
        ("[a](missing.md)", "[a](missing.md)"),
        ("```\nshapes[a](../LICENSE)\n```", "```\nshapes[a](../LICENSE)\n```"),
    ],
)
def test_links_lead_only_to_what_is_published(link, adapted):
    assert site_pages.site_links(link, ROOT / "docs" / "data.md") == adapted


def test_a_formula_is_typeset_or_refused():
    assert "<mfrac>" in mathml(r"\frac{a}{b}") and "&lt;" in mathml("a < b")
    assert mathml(r"\begin{aligned} a &= b \\ c &= d \end{aligned}").count("<mtd") == 4
    with pytest.raises(ValueError, match="fraq is not known"):
        mathml(r"\fraq{a}{b}")


# The built site


def address(page):
    return page.relative_to(ROOT).with_suffix(".html").as_posix()


@pytest.fixture(scope="module")
def built():
    """Every page's HTML, by its address."""
    assert (SITE / "index.html").exists(), "run `make site` first"
    return {
        path.relative_to(SITE).as_posix(): BeautifulSoup(path.read_bytes(), "html.parser")
        for path in SITE.rglob("*.html")
    }


@pytest.fixture(scope="module")
def chromium():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Opens pages from the folder. An error, or a request for anything else, fails the test."""
    trouble, contexts = [], []

    def open_page(page_address, viewport=LAPTOP, **settings):
        contexts.append(chromium.new_context(viewport=viewport, offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda r: r.url.startswith(SITE.as_uri()) or trouble.append(r.url))
        page.goto(f"{SITE.as_uri()}/{page_address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def pixels(element):
    element.evaluate("element => element.decode?.()")
    return np.asarray(PIL.Image.open(io.BytesIO(element.screenshot())).convert("L"), float)


@pytest.mark.site
def test_every_page_is_in_the_menu(built):
    menu_links = {link["href"] for link in built["index.html"].select(".sidebar-tree a")}
    pages = [*ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    pages += ROOT.glob("notebooks/assignments/*.ipynb")
    assert {address(page) for page in pages} | {"api/index.html"} <= menu_links
    assert "Twelve weeks" in built["instructor/README.html"].text


@pytest.mark.site
def test_links_lead_somewhere_and_nothing_is_loaded_from_outside(built):
    anchors = {SITE / name: {tag["id"] for tag in page(id=True)} for name, page in built.items()}
    for name, page in built.items():
        for tag in page.select("article [href], link[href], [src]"):
            url = urlsplit(tag.get("href") or tag["src"])
            if url.scheme or url.netloc:
                assert tag.name == "a", (name, tag)
                continue
            target = (
                ((SITE / name).parent / unquote(url.path)).resolve() if url.path else SITE / name
            )
            assert target.is_file(), (name, tag)
            if url.fragment:
                assert unquote(url.fragment) in anchors[target], (name, tag)
    for sheet in SITE.rglob("*.css"):
        assert not re.search(rb"(url\(|@import )['\"]?(https?:)?//", sheet.read_bytes()), sheet


@pytest.mark.site
def test_the_api_pages_explain_what_is_imported(built):
    ids = {tag["id"] for name in built if name.startswith("api/") for tag in built[name](id=True)}
    things = site_api.documented()
    wanted = {f"module-{name}" if inspect.ismodule(things[name]) else name for name in things}
    assert wanted - ids == set()
    parameters = {
        tag.text for tag in built["api/eyelab.EyeLocator.html"].select(".field-list strong")
    }
    assert set(things["eyelab.EyeLocator"]().get_params()) <= parameters


@pytest.mark.site
def test_no_solution_hidden_test_or_wrong_answer_is_published(built):
    sources = pytest.importorskip("eyelab.course.sources", reason="needs the `course` extra")

    def squeezed(text):
        return "".join(text.split())

    published = squeezed("".join(page.text for page in built.values()))
    assert squeezed("def dome_map(boxes, size):") in published  # code can be found this way
    secrets = []
    for assignment in sources.read_assignments(ROOT):
        for question in assignment.questions.values():
            secrets += [sources.SOLUTION.search(question.solution)[0], question.recipe]
        secrets += [part.text.partition("--- model answer")[2] for part in assignment.parts]
    secrets = [re.sub(r"### \w+ SOLUTION", "", secret) for secret in secrets if secret]
    assert len(secrets) > 40
    assert [secret for secret in secrets if squeezed(secret) in published] == []

    assert "Typical wrong answers" not in built["instructor/README.html"].text
    for name, page in built.items():
        if name.startswith("notebooks/assignments/"):
            assert not re.search("BEGIN SOLUTION|HIDDEN TESTS|load_exercises", page.text), name
    private = {path.read_bytes() for path in ROOT.glob("instructor/pictures/*")}
    for path in filter(lambda path: path.is_file(), SITE.rglob("*")):
        assert path.suffix not in (".ipynb", ".jinja") and path.read_bytes() not in private


@pytest.mark.site
def test_no_widget_is_dead(built):
    for lesson in site_pages.lessons():
        page = built[address(lesson)]
        saved = lesson.read_text(encoding="utf-8")
        explorers = page.select("figure.explorer")
        assert len(explorers) == saved.count(PLACEHOLDER), lesson.name
        others = saved.count("Run this cell in JupyterLab to get") - len(explorers)
        assert len(page.select(".needs-python")) == others, lesson.name
        for explorer in explorers:
            pictures = list((SITE / "notebooks" / explorer.img["src"]).parent.glob("*.webp"))
            assert len(pictures) == len(json.loads(explorer["data-readouts"]))
            assert len({picture.read_bytes() for picture in pictures}) > 1, explorer.img


@pytest.mark.site
@pytest.mark.parametrize("name", ["index.html", "notebooks/06_haar_and_adaboost.html"])
def test_a_slider_changes_the_picture(visit, name):
    explorer = visit(name).locator("figure.explorer").last
    control, picture = explorer.get_by_role("slider").first, explorer.locator("img")
    before, readout = pixels(picture), explorer.locator(".readout").first.inner_text()
    box = control.bounding_box()
    control.click(position={"x": box["width"] - 2, "y": box["height"] / 2})
    assert float(explorer.locator(".readout").first.inner_text()) > float(readout)
    assert (np.abs(pixels(picture) - before) > 50).mean() > 0.005


@pytest.mark.site
def test_the_controls_choose_the_picture_that_was_drawn_for_them(chromium, swatches):
    script = (SITE / "_static" / "site.js").as_uri()
    html = f'<script>DOCUMENTATION_OPTIONS = {{}}</script><script src="{script}"></script>'
    (swatches / "page.html").write_text(html + site_explorers.explorer_html(swatches, "."), "utf-8")
    with chromium.new_page() as page:
        page.goto((swatches / "page.html").as_uri())
        assert page.locator(".readout").inner_text() == "77"
        page.get_by_role("slider").press("End")
        page.get_by_label("<b>green</b>").select_option(label="dark")
        assert page.locator(".readout").inner_text() == "220"
        words = page.locator("[aria-live]").inner_text()
        assert words == page.locator("img").get_attribute("alt") == "<i>220</i> and dark"
        shown = PIL.Image.open(swatches / page.locator("img").get_attribute("src").split("/")[-1])
        assert np.asarray(shown, int)[8, 8] == pytest.approx([220, 0, 50], abs=4)


@pytest.mark.site
@pytest.mark.parametrize(
    "words, found",
    [("integral image", "06_haar_and_adaboost.html"), ("read_image", "eyelab.read_image.html")],
)
def test_search(visit, words, found):
    page = visit("index.html")
    page.get_by_placeholder("Search").fill(words)
    page.keyboard.press("Enter")
    page.locator(f"#search-results a[href*='{found}']").first.click()
    page.wait_for_url(f"**/{found}*")
    assert words in page.locator("article").inner_text()


@pytest.mark.site
def test_formulas_are_typeset(visit, built):
    for name, page in built.items():
        prose = page.article(string=re.compile(r"\$\$|\$\\|\\frac"))
        assert [text for text in prose if not text.find_parent(["pre", "code"])] == [], name
    page = visit("notebooks/01_label_maps.html")
    fraction = page.locator(".formula.block mfrac").first
    above, below = (part.bounding_box() for part in fraction.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]
    fonts = page.evaluate("document.fonts.ready.then(all => [...all].map(font => font.status))")
    assert fonts == ["loaded"]


@pytest.mark.site
def test_every_page_fits_a_phone(visit, built):
    page = visit("index.html", PHONE, is_mobile=True)
    too_wide = []
    for name in built:
        if not name.startswith("_modules/"):
            page.goto((SITE / name).as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
                too_wide.append(name)
    assert too_wide == []


@pytest.mark.site
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_themes_can_be_read(visit, scheme):
    page = visit("notebooks/01_label_maps.html", color_scheme=scheme)
    parts = [".formula.block", ".cell_input pre", ".cell_output pre", ".explorer label", "summary"]
    for part in parts:
        grey = pixels(page.locator(f"{part}:visible").first)
        background = np.median(grey)
        assert (background < 60) if scheme == "dark" else (background > 200), part
        assert np.abs(grey - background).max() > 120, part


@pytest.mark.site
def test_lesson_06_offers_what_its_questions_ask_for(built):
    feature, boosting = built["notebooks/06_haar_and_adaboost.html"].select("figure.explorer")
    errors = re.findall(r"wrong on ([\d.]+)%", feature["data-descriptions"])
    assert min(map(float, errors)) < 20 and ["2"] in json.loads(boosting["data-readouts"])


@pytest.mark.site
def test_every_figure_has_its_own_text_and_is_shown_once(built):
    texts = []
    for lesson in [*site_pages.lessons(), *site_pages.companions(), *site_pages.assignments()]:
        page = built[address(lesson)]
        figures = page.select("article figure")
        assert len(figures) == len(page.select("article img"))
        assert len(figures) == lesson.read_text(encoding="utf-8").count('"Figure: '), lesson.name
        assert all(figure.figcaption.text.startswith(figure.img["alt"]) for figure in figures)
        texts += [figure.img["alt"] for figure in figures]
    assert len(set(texts)) > 0.98 * len(texts) > 100


@pytest.mark.site
@pytest.mark.parametrize(("scheme", "viewport"), [("light", LAPTOP), ("dark", PHONE)])
def test_axe_finds_no_barrier(visit, scheme, viewport):
    """One page of each kind."""
    page = visit("index.html", viewport, color_scheme=scheme)
    names = ["index", "notebooks/01_label_maps", "notebooks/assignments/a1_label_maps"]
    names += ["notebooks/glossary", "docs/results", "api/eyelab.EyeLocator", "search"]
    for name in [*names, "_modules/eyelab/sdae/stack"]:
        page.goto((SITE / f"{name}.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
        # What is unfolded fades in, and has too little contrast until then.
        page.evaluate("Promise.allSettled(document.getAnimations().map(each => each.finished))")
        assert barriers(page) == [], name


@pytest.mark.site
def test_on_a_phone_the_keyboard_opens_the_menu_and_enlarges_a_figure(visit):
    page = visit("notebooks/01_label_maps.html", PHONE)
    lesson = page.locator(".sidebar-tree a[href*='02_']")
    assert not lesson.is_visible()
    page.get_by_role("button", name="site navigation").press("Enter")
    lesson.wait_for()
    page.keyboard.press("Escape")
    lesson.wait_for(state="hidden")

    page.get_by_role("button", name="Enlarge").first.press("Enter")
    picture = page.get_by_role("dialog").locator("img")
    assert picture.bounding_box()["width"] >= 840
    assert picture.evaluate("async e => (await e.decode(), e.naturalWidth)") == 1680
    page.keyboard.press("Escape")
    picture.wait_for(state="detached")


@pytest.mark.site
def test_on_a_phone_whatever_is_cut_off_says_so(visit):
    page = visit("docs/results.html", PHONE)
    for name in ("docs/results", "notebooks/mathematics", "notebooks/02_dae_pretraining"):
        page.goto((SITE / f"{name}.html").as_uri())
        page.locator(".scroll-hint").first.wait_for()
        page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
        silent = page.locator(".formula.block, .table-wrapper").evaluate_all(
            """all => all.filter(box => box.scrollWidth > box.clientWidth + 1
                && !box.nextElementSibling?.matches(".scroll-hint")).map(box => box.innerText)"""
        )
        assert silent == [], name
