"""Estimators, readers and equations have numpydoc docstrings, and the rest a sentence or two."""

import doctest
import importlib
import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest

import eyelab
import eyelab.data

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *(ROOT / "docs").glob("*.md"),
    *(ROOT / "instructor").rglob("*.jinja"),
    *(ROOT / "notebooks").glob("*.ipynb"),
    *(ROOT / "notebooks" / "assignments").glob("*.ipynb"),
    *(ROOT / "notebooks" / "solutions").glob("*.py"),
]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): text
    for path in sorted((ROOT / "eyelab").rglob("*.py"))
    if (text := path.read_text(encoding="utf-8"))
}


def imported_names(page):
    """The dotted names that a page imports from eyelab, or reaches through `import eyelab`."""
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        text = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    yield from re.findall(r"(?<![\w/])(eyelab(?:\.\w+)+)\(", text)
    for module, names in re.findall(r"from (eyelab[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        for name, alias in re.findall(r"(\w+)(?: as (\w+))?", names):
            yield f"{module}.{name}"
            if f"{module}.{name}" in SOURCES:  # a module: see what the page calls in it
                for called in re.findall(rf"(?<![\w.]){alias or name}\.(\w+)\(", text):
                    yield f"{module}.{name}.{called}"


IMPORTED = {f"eyelab.{name}" for name in eyelab.__all__}.union(*map(imported_names, PAGES))
EQUATION_MAP = (ROOT / "docs" / "equations.md").read_text(encoding="utf-8")
EQUATIONS = re.findall(r"`(\w+)/([\w/]+)\.py::(\w+)`", EQUATION_MAP)
IN_FULL = {
    *(f"eyelab.{name}" for name in eyelab.__all__),
    *(f"eyelab.data.{name}" for name in eyelab.data.__all__ if name.startswith(("read", "load"))),
    "eyelab.video.read_video",
    *(
        f"{module}.{name}"
        for folder, file, name in EQUATIONS
        if f"\ndef {name}(" in SOURCES[module := f"eyelab.{folder}.{file.replace('/', '.')}"]
    ),
}


def section(docstring, title):
    """The entries of a numpydoc section: its lines that are not indented."""
    match = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", docstring, re.M | re.S)
    return re.findall(r"^\S.*", match[1], re.M) if match else []


def documented_parameters(thing):
    entries = section(inspect.getdoc(thing) or "", "Parameters")
    return [name.lstrip("\\*") for entry in entries for name in entry.split(" :")[0].split(", ")]


def faults(thing):
    """How the docstring of a function, method or class falls short."""
    docstring = inspect.getdoc(thing) or ""
    if not thing.__doc__ or not docstring.split("\n\n")[0].endswith("."):
        yield "it has no summary sentence"
    signature = inspect.signature(getattr(thing, "py_func", thing))
    parameters = [name for name in signature.parameters if name != "self"]
    if sorted(documented := documented_parameters(thing)) != sorted(parameters):
        yield f"its Parameters are {documented}, but its signature has {parameters}"
    returns_something = signature.return_annotation not in (None, "None", signature.empty)
    says_what = section(docstring, "Returns") or section(docstring, "Yields")
    if returns_something and not inspect.isclass(thing) and not says_what:
        yield "it has no Returns"


def is_function_or_class(thing):
    return inspect.isroutine(inspect.unwrap(thing)) or inspect.isclass(thing)


def test_the_imports_are_found():
    assert {"eyelab.EyeLocator.pretrained", "eyelab.data.load_faces"} <= IMPORTED
    assert len(IMPORTED) > 150


def test_faults_are_found():
    def corrupt(noise, noise_level) -> float:
        """Corrupt a batch

        Parameters
        ----------
        noise_level : float
            noise
        """

    assert len(list(faults(corrupt))) == 3


def test_estimators_readers_and_equations_are_documented_in_full():
    assert {"eyelab.data.read_labels", "eyelab.sdae.sparsity.kl_sparsity"} <= IN_FULL
    things = {name: pkgutil.resolve_name(name) for name in sorted(IN_FULL)}
    things = {name: thing for name, thing in things.items() if is_function_or_class(thing)}
    problems = [f"{name}: {fault}" for name in things for fault in faults(things[name])]
    assert not problems, "\n".join(problems)


def test_all_else_that_users_import_is_documented():
    """A sentence may do. A docstring that lists its Parameters must be complete."""
    things = set(filter(is_function_or_class, map(pkgutil.resolve_name, IMPORTED)))
    classes = filter(inspect.isclass, things)
    ours = {base for each in classes for base in each.__mro__ if base.__module__ in SOURCES}
    members = [getattr(each, name) for each in ours for name in vars(each) if name[0] != "_"]
    problems = [
        f"{thing.__qualname__}: {fault}"
        for thing in [*things, *filter(inspect.isroutine, members)]
        if documented_parameters(thing) or not inspect.getdoc(thing)
        for fault in faults(thing)
    ]
    assert not problems, "\n".join(sorted(problems))


@pytest.mark.parametrize("name", [name for name, text in SOURCES.items() if ">>> " in text])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tests = doctest.DocTestFinder().find(importlib.import_module(name))
    assert sum(len(test.examples) for test in tests) == SOURCES[name].count(">>> ")
    runner = doctest.DocTestRunner(verbose=False)
    assert [test.name for test in tests if runner.run(test).failed] == []
