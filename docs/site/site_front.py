"""The front page: `index.md.jinja`, filled in from the lessons and the README."""

import io
import os
import re
from pathlib import Path

import jinja2
import nbformat
import PIL.Image
import site_pages
from site_explorers import FOLDER, describe, explorer_html
from site_notebooks import FIGURES, saved_figure

SHOWN_PLOT = "ProjectionPlot"  # the explorer to try on the front page
THUMBNAIL = (560, 260)


def write_page(source: Path, site: Path, drawn: dict[Path, Path]) -> None:
    explorers = {
        describe(folder)["plot"]: (lesson, folder)
        for lesson, recorded in drawn.items()
        for folder in recorded.iterdir()
    }
    lesson, folder = explorers[SHOWN_PLOT]
    repository = os.environ.get("GITHUB_REPOSITORY")  # set where GitHub builds the site
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), undefined=jinja2.StrictUndefined
    )
    environment.filters["address"] = lambda page: page.relative_to(site_pages.ROOT).as_posix()
    text = environment.get_template("index.md.jinja").render(
        pages=site_pages,
        cover=re.search(r"!\[(.*?)\]\(docs/cover", site_pages.README.read_text("utf-8"))[1],
        cards=[_card(lesson, drawn.get(lesson), site) for lesson in site_pages.lessons()],
        explorer=explorer_html(folder, f"{FOLDER}/{lesson.stem}/{folder.name}"),
        explorer_lesson=lesson,
        explorer_count=sum(len(list(recorded.iterdir())) for recorded in drawn.values()),
        graded_count=sum(page.match("a[0-9]*") for page in site_pages.assignments()),
        repository=repository and f"{os.environ['GITHUB_SERVER_URL']}/{repository}",
    )
    (source / "index.md").write_text(text, encoding="utf-8")


def _card(lesson: Path, explorers: Path | None, site: Path) -> dict[str, object]:
    """A lesson's title, what it promises, and a small copy of its first explorer or figure."""
    cells = nbformat.read(lesson, as_version=4).cells
    opening = " ".join(cells[0].source.split())
    promise = re.search(r"\*\*You will[^*]*\*\* (.*?\.)(?= \*\*|$)", opening)
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    figures = [figure[0] for figure in map(saved_figure, outputs) if figure]
    if not (promise and (explorers or figures)):
        raise ValueError(f"{lesson.name} needs a saved figure, and '**You will be able to** ...'")
    if explorers:
        picture = PIL.Image.open(explorers / "0" / f"{describe(explorers / '0')['first']}.webp")
    else:
        picture = PIL.Image.open(io.BytesIO(figures[0]))
    picture.thumbnail(THUMBNAIL)
    picture.save(site / FIGURES / f"{lesson.stem}.webp")
    return {
        "picture": f"{FIGURES}/{lesson.stem}.webp",
        "lesson": lesson,
        "title": cells[0].source.partition("\n")[0].removeprefix("# "),
        "promise": promise[1][0].upper() + promise[1][1:].replace("**", ""),
    }
