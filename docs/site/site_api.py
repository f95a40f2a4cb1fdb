"""The API pages: everything that a notebook or the docs import from eyelab, found in their code."""

import ast
import inspect
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from site_pages import NOTEBOOKS, every_page

import eyelab
from eyelab.checks.exercise import Exercise

INTRODUCTION = """\
Everything that the lessons and the manual import, from its docstring. Each *source* link shows the
code that runs. For a first look, read :doc:`the short guide </docs/api>`.
"""


def programs() -> Iterator[str]:
    """The Python code of each page, and of the lessons' solutions."""
    for page in every_page():
        if page.suffix == ".md":
            text = page.read_text(encoding="utf-8")
            yield from re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        else:
            cells = [c.source for c in nbformat.read(page, 4).cells if c.cell_type == "code"]
            yield "\n".join(cells)
    for path in NOTEBOOKS.glob("solutions/*.py"):
        yield path.read_text(encoding="utf-8")


def names_used(program: str) -> set[str]:
    """The dotted names that `program` imports from eyelab, or reads from one of its modules."""
    python = TransformerManager().transform_cell(program)  # for lines that start with % or !
    nodes = list(ast.walk(ast.parse(python)))
    names, modules = set(), {"eyelab": "eyelab"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and str(node.module).partition(".")[0] == "eyelab":
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                if inspect.ismodule(pkgutil.resolve_name(name)):
                    modules[alias.asname or alias.name] = name
                names.add(name)
        elif isinstance(node, ast.Import):
            ours = [alias for alias in node.names if alias.name.partition(".")[0] == "eyelab"]
            modules |= {alias.asname or alias.name: alias.name for alias in ours}
    read = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Load))
    for node in read:
        if module := modules.get(ast.unparse(node.value)):
            names.add(f"{module}.{node.attr}")
    return names


def documented() -> dict[str, object]:
    """Each object by its dotted name. One that is imported in two ways keeps the shorter."""
    names = {f"eyelab.{name}" for name in eyelab.__all__}.union(*map(names_used, programs()))
    found: dict[str, object] = {}
    for name in sorted(names, key=lambda name: (name.count("."), name)):
        thing = pkgutil.resolve_name(name)
        ending = "." + name.rpartition(".")[2]
        repeated = any(thing is found[other] for other in found if other.endswith(ending))
        # An exercise's checker is explained by its lesson.
        if not (repeated or isinstance(thing, Exercise) or "._" in name):
            found[name] = thing
    return found


def write_pages(folder: Path) -> None:
    """A page for each name in `eyelab` itself, with a section for each module under it."""
    things = documented()
    modules: dict[str, list[str]] = defaultdict(list)
    for name, thing in sorted(things.items()):
        if inspect.ismodule(thing):
            modules.setdefault(name, [])
        else:
            modules[name.rpartition(".")[0]].append(name)

    pages = {
        name: _heading(name, "=") + ".. currentmodule:: eyelab\n\n" + _entry(name, things[name])
        for name in modules.pop("eyelab")
    }
    for module, names in sorted(modules.items()):
        page = ".".join(module.split(".")[:2])
        if page not in pages:
            pages[page] = _heading(page, "=") + f".. automodule:: {page}\n\n"
        if module != page:
            pages[page] += _heading(module, "-") + f".. automodule:: {module}\n\n"
        pages[page] += "".join(_entry(name, things[name]) for name in names)

    folder.mkdir(parents=True)
    rows = contents = ""
    for page, text in pages.items():
        (folder / f"{page}.rst").write_text(".. highlight:: python\n\n" + text, encoding="utf-8")
        summary = " ".join(
            (inspect.getdoc(pkgutil.resolve_name(page)) or "").split("\n\n")[0].split()
        )
        rows += f"   * - :doc:`{page}`\n     - {summary}\n"
        contents += f"   {page.removeprefix('eyelab.')} <{page}>\n"
    index = f"{INTRODUCTION}\n.. list-table::\n\n{rows}\n.. toctree::\n   :hidden:\n\n{contents}"
    (folder / "index.rst").write_text(_heading("API reference", "=") + index, encoding="utf-8")


def _heading(title: str, line: str) -> str:
    return f"{title}\n{line * len(title)}\n\n"


def _entry(name: str, thing: object) -> str:
    short = name.rpartition(".")[2]
    if inspect.isclass(thing):
        # Members inherited from eyelab's own classes are shown, and those of libraries are not.
        foreign = [base.__name__ for base in thing.__mro__ if not _is_ours(base)]
        options = f"   :members:\n   :inherited-members: {', '.join(foreign)}\n"
        hidden = [member for member in vars(thing) if re.fullmatch(r"set_\w+_request", member)]
        if hidden:  # scikit-learn adds these to every estimator
            options += f"   :exclude-members: {', '.join(hidden)}\n"
        return f".. autoclass:: {short}\n{options}\n"
    if callable(thing):
        return f".. autofunction:: {short}\n\n"
    value = repr(thing)
    readable = len(value) <= 300 and "\n" not in value and not re.search("0x|Path", value)
    return f".. py:data:: {short}\n" + f"   :value: {value}\n" * readable + "\n"


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("eyelab.")
