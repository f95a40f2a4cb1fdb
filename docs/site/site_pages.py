"""Which notebooks and Markdown files the site holds, and how they change on the way there."""

import os
import re
import shutil
from pathlib import Path

import nbformat
from site_notebooks import site_notebook

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = ROOT / "notebooks"
README, GUIDE = ROOT / "README.md", ROOT / "instructor" / "README.md"

LINK = re.compile(r"(?<!!)\[([^\]\[]+)\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)")
CODE_BLOCK = re.compile(r"(^```.*?^```)", re.DOTALL | re.MULTILINE)
PRIVATE_SECTION = re.compile(r"^## Typical wrong answers\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
ASSIGNMENT_LIST = NOTEBOOKS / "assignments" / "index.md"  # made for the site alone


def lessons() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))


def companions() -> list[Path]:
    """The glossary and the other notebooks that stand beside the lessons."""
    return sorted(NOTEBOOKS.glob("[a-z]*.ipynb"))


def assignments() -> list[Path]:
    return sorted(NOTEBOOKS.glob("assignments/*.ipynb"))


def teaching() -> list[Path]:
    return [GUIDE, *sorted(set(GUIDE.parent.glob("*.md")) - {GUIDE})]


def manual() -> list[Path]:
    """Every page in docs/, in the order of the README's table."""
    readme = README.read_text(encoding="utf-8")
    pages = sorted(ROOT.glob("docs/*.md"))
    pages.sort(key=lambda page: readme.rfind(f"(docs/{page.name})") % (len(readme) + 1))
    return [README, *pages, ROOT / "CHANGELOG.md"]


def every_page() -> list[Path]:
    return [*lessons(), *companions(), *assignments(), *teaching(), *manual()]


def write_pages(source: Path, site: Path, drawn: dict[Path, Path]) -> None:
    """Copy every page into `source`, and its figures into `site`.

    `drawn` has each lesson's folder of explorers.
    """
    for page in every_page():
        copy = source / page.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if page.suffix == ".md":
            text = PRIVATE_SECTION.sub("", page.read_text(encoding="utf-8"))
            copy.write_text(site_links(text, page), encoding="utf-8")
        else:
            to_top = "../" * len(page.relative_to(ROOT).parent.parts)
            notebook = site_notebook(page, drawn.get(page), site, to_top)
            for cell in notebook.cells:
                if cell.cell_type == "markdown":
                    cell.source = site_links(cell.source, page)
            nbformat.write(notebook, copy)
    (source / ASSIGNMENT_LIST.relative_to(ROOT)).write_text(assignment_list(), encoding="utf-8")
    for picture in [*ROOT.glob("docs/*.png"), *ROOT.glob("docs/*.webp")]:
        shutil.copy(picture, source / "docs")


def assignment_list() -> str:
    """A page that leads to each assignment, by its title."""
    text = (
        "# Assignments\n\nEach course gets its own variant of these, and no solution is here.\n\n"
    )
    for page in assignments():
        title = nbformat.read(page, as_version=4).cells[0].source.partition("\n")[0]
        text += f"- [{title.removeprefix('# ')}]({page.name})\n"
    return text


def site_links(markdown: str, page: Path) -> str:
    """Adapt the links of `page`. A broken one is left as it is, for Sphinx to warn of."""
    published = {*every_page(), ASSIGNMENT_LIST}

    def adapt(link: re.Match[str]) -> str:
        words, file, anchor = link.groups()
        target = (page.parent / file).resolve() if file else page
        if target.is_dir() and (inside := sorted(p for p in published if p.parent == target)):
            first = ASSIGNMENT_LIST if ASSIGNMENT_LIST in inside else inside[0]
            file = Path(os.path.relpath(first, page.parent)).as_posix()
        elif target.exists() and target not in published:
            return words
        # Jupyter's anchors keep a heading's capitals and punctuation. GitHub's and MyST's do not.
        anchor = "#" + re.sub(r"[^\w-]", "", anchor.lower()) if anchor else ""
        return f"[{words}]({file}{anchor})"

    parts = CODE_BLOCK.split(markdown)
    parts[::2] = [LINK.sub(adapt, prose) for prose in parts[::2]]
    return "".join(parts)
