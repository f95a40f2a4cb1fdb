"""Rules that hold for every compiled kernel."""

import importlib
import inspect
import os
import pkgutil
import platform
import subprocess
import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

import eyelab


def kernels():
    for found in pkgutil.walk_packages(eyelab.__path__, "eyelab."):
        if not found.name.endswith("__main__"):
            module = importlib.import_module(found.name)
            yield from (value for value in vars(module).values() if isinstance(value, Dispatcher))


def test_kernels_are_cached_release_the_gil_and_call_only_their_own_file():
    found = set(kernels())
    assert len(found) > 20
    for kernel in found:
        assert kernel.targetoptions["nogil"]
        assert kernel.stats.cache_path
        function = kernel.py_func
        for name in function.__code__.co_names:
            callee = function.__globals__.get(name)
            callee = getattr(callee, "py_func", callee)
            if inspect.isfunction(callee):
                assert callee.__module__ == function.__module__, f"{function} calls {name}"


def test_no_input_reads_out_of_bounds(tmp_path):
    """Runs the properties with bounds checks compiled in, and for a processor without AVX-512."""
    settings = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    if platform.machine().lower() in ("x86_64", "amd64"):
        settings |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    properties = Path(__file__).with_name("bounds_properties.py")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", properties],
        env=os.environ | settings,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_fresh_kernel_and_its_cached_copy_give_the_same_pixels(tmp_path):
    code = (
        "import hashlib; from eyelab.data import load_faces;"
        "from eyelab.cascade.additions.pyramid import plan_pyramid;"
        "pyramid = plan_pyramid((92, 112), 14, [0.37, 0.25, 0.2]);"
        "packed = [pyramid.draw(x).tobytes() for x in load_faces('test').images];"
        "print(hashlib.sha256(b''.join(packed)).hexdigest())"
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", code], env=variables) for _ in range(2)
    )
    assert fresh == cached


def test_importing_eyelab_loads_nothing_heavy():
    code = "import eyelab, sys; print({'numba', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
