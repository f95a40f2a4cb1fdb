"""Build the course's site in build/site. Any warning fails the build.

The pages are first gathered in one folder, laid out as the repository is, so that the relative
links that work on GitHub and in JupyterLab work on the site too. Only what is gathered there can
be published.
"""

import shutil
import sys
from pathlib import Path

import site_api
import site_explorers
import site_front
import site_pages
from sphinx.cmd.build import build_main

HERE = Path(__file__).resolve().parent
BUILD = site_pages.ROOT / "build"
SITE, WORK, CACHE = BUILD / "site", BUILD / "site-work", BUILD / "site-cache"


def main() -> int:
    shutil.rmtree(WORK, ignore_errors=True)
    source, html = WORK / "source", WORK / "html"

    drawn = site_explorers.draw_all(site_pages.lessons(), CACHE)
    for lesson, folder in drawn.items():
        shutil.copytree(folder, html / site_explorers.FOLDER / lesson.stem)
    site_pages.write_pages(source, html, drawn)
    site_api.write_pages(source / "api")
    site_front.write_page(source, html, drawn)

    options = ["--fail-on-warning", "--quiet", "--jobs=2", f"--doctree-dir={WORK / 'doctrees'}"]
    if status := build_main([*options, f"--conf-dir={HERE}", str(source), str(html)]):
        return status
    shutil.rmtree(SITE, ignore_errors=True)
    html.rename(SITE)
    print(f"Open {SITE / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
