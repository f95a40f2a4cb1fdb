"""The pins install without a compiler on every computer that `create_venv.py` does not refuse."""

import os
import re
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distributions
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import create_venv
import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
CONSTRAINTS = ROOT / "constraints.txt"
# `create_venv`'s name for each system, and uv's.
SYSTEMS = {
    "linux-x86_64": "x86_64-manylinux_2_28",
    "linux-aarch64": "aarch64-manylinux_2_28",
    "win-amd64": "x86_64-pc-windows-msvc",
    "win-arm64": "aarch64-pc-windows-msvc",
    "macosx-x86_64": "x86_64-apple-darwin",
    "macosx-arm64": "aarch64-apple-darwin",
    "32-bit": "i686-pc-windows-msvc",
    "old-macosx-arm64": "aarch64-apple-darwin",
    "old-linux": "x86_64-manylinux_2_17",
}
PYTHONS = [(3, 11), (3, 12), (3, 13), (3, 14)]
COMPUTERS = list(product(PYTHONS, SYSTEMS))
REFUSED = [computer for computer in COMPUTERS if create_venv.refusal(*computer)]


def read_pins(text):
    return [Requirement(line) for line in text.splitlines() if re.match(r"\w", line)]


@pytest.fixture
def resolve(tmp_path):
    """Asks uv which wheels a computer would get, with Python 3.x.0."""

    def resolve(computer, *options):
        (major, minor), system = computer
        command = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", *options]
        command += ["--only-binary=:all:", "--no-annotate", "--no-python-downloads"]
        command += [f"--python-platform={SYSTEMS[system]}", f"--python-version={major}.{minor}.0"]
        macos = "12.0" if system.startswith("old") else "13.0"
        variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
        # In the clone, uv would also obey [tool.uv], and pip does not.
        return subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8"
        )

    return resolve


def at_once(function, computers):
    with ThreadPoolExecutor(8) as pool:  # they mostly wait for the index
        return dict(zip(computers, pool.map(function, computers), strict=True))


@pytest.mark.install
def test_every_computer_that_is_not_refused_gets_pinned_wheels(resolve):
    accepted = [computer for computer in COMPUTERS if computer not in REFUSED]
    pinned = {(pin.name, pin.specifier) for pin in read_pins(CONSTRAINTS.read_text("utf-8"))}
    results = at_once(lambda one: resolve(one, "--all-extras", "-c", CONSTRAINTS), accepted)
    assert {one: result.stderr for one, result in results.items() if result.returncode} == {}
    for computer, result in results.items():
        chosen = {(pin.name, pin.specifier) for pin in read_pins(result.stdout)}
        assert len(chosen) > 100 and chosen - pinned == set(), computer


@pytest.mark.install
def test_no_choice_of_versions_would_serve_a_refused_computer(resolve):
    """numba made one beta for Python 3.14 on Intel Macs, and no release."""
    results = at_once(lambda one: resolve(one, "--extra=lab", "--prerelease=disallow"), REFUSED)
    for computer, result in results.items():
        assert "no usable wheels" in " ".join(result.stderr.split()), (computer, result.stdout)


@pytest.mark.install
@pytest.mark.parametrize(
    ("pin", "computer"),
    [
        ("soupsieve==4.1.6", ((3, 11), "linux-x86_64")),
        ("av==19.2.0", ((3, 13), "macosx-arm64")),
        ("numba==0.68.1", ((3, 13), "macosx-x86_64")),
        ("nbconvert==7.18.0", ((3, 13), "win-arm64")),
    ],
)
def test_a_pin_that_suits_only_some_computers_is_noticed(pin, computer, resolve, tmp_path):
    (tmp_path / "pin.txt").write_text(pin, "utf-8")
    said = resolve(computer, "--extra=lab", "-c", "pin.txt").stderr
    assert "No solution" in said and pin in said


def test_the_pins_name_no_address_and_let_pip_compile_nothing():
    text = CONSTRAINTS.read_text("utf-8")
    assert "//" not in text
    assert re.findall(r"^-.*", text, re.MULTILINE) == ["--only-binary :all:"]


def test_no_installed_pin_refuses_a_later_release_of_python():
    """pip obeys a package's `!=3.14.1` or `<3.14`, and uv reads only its lowest Python."""
    installed = {canonicalize_name(each.name): each for each in distributions()}
    pythons = [f"{major}.{minor}.{micro}" for major, minor in PYTHONS for micro in range(20)]
    for pin in read_pins(CONSTRAINTS.read_text("utf-8")):
        if pin.name in installed and installed[pin.name].version in pin.specifier:
            allowed = SpecifierSet(installed[pin.name].metadata.get("Requires-Python", ""))
            for python in pythons:
                markers = {"python_full_version": python}
                is_chosen = pin.marker is None or pin.marker.evaluate(markers)
                assert python in allowed or not is_chosen, pin


def test_the_accepted_pythons_are_those_that_the_package_declares():
    declared = re.search(r'requires-python = "(.*?)"', (ROOT / "pyproject.toml").read_text("utf-8"))
    for minor in range(6, 20):
        is_accepted = create_venv.refusal((3, minor), "linux-x86_64") is None
        assert (
            is_accepted == (f"3.{minor}.0" in SpecifierSet(declared[1])) == ((3, minor) in PYTHONS)
        )


@pytest.mark.parametrize(
    ("kind", "machine", "version", "system"),
    [
        ("darwin", "arm64", "12.7.6", "old-macosx-arm64"),
        ("darwin", "arm64", "13.0", "macosx-arm64"),
        ("darwin", "x86_64", "10.16", "macosx-x86_64"),
        ("linux", "x86_64", "2.9", "old-linux"),
        ("linux", "x86_64", "", "old-linux"),
        ("linux", "x86_64", "2.28", "as built"),
        ("win32", "ARM64", "", "as built"),
    ],
)
def test_a_system_is_recognised(kind, machine, version, system, monkeypatch):
    reports = SimpleNamespace(
        machine=lambda: machine, mac_ver=lambda: (version,), libc_ver=lambda: ("", version)
    )
    monkeypatch.setattr(create_venv, "platform", reports)
    monkeypatch.setattr(create_venv, "sys", SimpleNamespace(platform=kind, maxsize=2**63 - 1))
    monkeypatch.setattr(create_venv, "sysconfig", SimpleNamespace(get_platform=lambda: "as built"))
    assert create_venv.this_system() == system


def test_a_refused_python_gets_no_environment_for_pip_to_start_in(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["create_venv.py"])
    monkeypatch.setattr(create_venv, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(create_venv, "this_system", lambda: "32-bit")
    with pytest.raises(SystemExit, match="Use a 64-bit one"):
        create_venv.main()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="a shell script stands for the other Python")
@pytest.mark.parametrize("other", ["#!/bin/sh\nexit 1", None], ids=["installed", "uninstalled"])
def test_two_pythons_are_not_mixed_in_one_environment(other, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["create_venv.py"])
    monkeypatch.setattr(create_venv, "VENV", tmp_path)
    assert not create_venv.is_of_another_python()
    venv.create(tmp_path, symlinks=True)  # without pip, as Debian leaves it without python3-venv
    assert not create_venv.is_of_another_python()
    python = tmp_path / "bin" / "python"
    python.unlink()
    if other:
        python.write_text(other, "utf-8")
        python.chmod(0o755)
    with pytest.raises(SystemExit, match="another Python"):
        create_venv.main()
