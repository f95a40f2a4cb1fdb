"""A Sphinx extension that mends the links from the source pages back to the API.

Sphinx takes all of a file's names to be documented under one module, but ours stand under the
module from which the lessons import them.
"""

import re
from typing import Any

from sphinx.application import Sphinx

BACK_LINK = re.compile(r'(class="viewcode-back" href="[^"#]*/(api/[^"#]*)\.html)#([^"]*)"')


def _mend_links(app: Sphinx, page: str, _template: str, context: dict[str, Any], _: Any) -> None:
    objects = app.env.get_domain("py").objects

    def mend(link: re.Match[str]) -> str:
        start, target, name = link.groups()
        on_page = [each for each in objects if objects[each].docname == target]
        # The longest ending that they share tells two methods of one name apart.
        parts = name.split(".")
        endings = (".".join(parts[first:]) for first in range(len(parts)))
        found = (
            each for ending in endings for each in on_page if f".{each}".endswith(f".{ending}")
        )
        return f'{start}#{objects[next(found)].node_id}"'

    if page.startswith("_modules/"):
        context["body"] = BACK_LINK.sub(mend, context["body"])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", _mend_links)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
