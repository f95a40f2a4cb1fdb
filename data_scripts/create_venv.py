"""Create .venv, or say why eyelab cannot be installed with this Python.

It runs before anything is installed, and maybe on an old Python, so it uses no new syntax.
"""

import argparse
import platform
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

VENV = Path(__file__).resolve().parent.parent / ".venv"
CHOOSE = " To choose one: `make PYTHON=python3.13 lab`, or on Windows `py -3.13` for `python`."
UNFIT_SYSTEMS = {
    "32-bit": "This Python is 32-bit, and numba has no wheel for it. Use a 64-bit one." + CHOOSE,
    "old-macosx-arm64": "On Apple silicon, PyAV's wheels need macOS 13 or later.",
    "old-linux": "The wheels of numba and PyAV need a Linux with glibc 2.28 or later.",
}


def refusal(python, system):
    """Why eyelab's packages cannot be installed, and what to do; or None if they can.

    `python` is a version such as (3, 13), and `system` is a name such as "win-arm64".
    """
    if not (3, 11) <= python <= (3, 14):
        return "eyelab needs Python 3.11 to 3.14." + CHOOSE
    if system == "win-arm64" and python == (3, 11):
        return "On Windows on ARM, numba has no wheel for Python 3.11. Use 3.12 to 3.14." + CHOOSE
    if system == "macosx-x86_64" and python == (3, 14):
        return "On an Intel Mac, numba has no wheel for Python 3.14. Use 3.11 to 3.13." + CHOOSE
    return UNFIT_SYSTEMS.get(system)


def this_system():
    """What this Python runs as. Under emulation, that is not the computer's own processor."""
    if sys.maxsize < 2**32:
        return "32-bit"
    if sys.platform == "darwin":  # one build may serve both processors
        is_old = platform.machine() == "arm64" and numbers(platform.mac_ver()[0]) < (13,)
        return "old-macosx-arm64" if is_old else "macosx-" + platform.machine()
    if sys.platform == "linux" and numbers(platform.libc_ver()[1]) < (2, 28):  # Alpine's musl too
        return "old-linux"
    return sysconfig.get_platform()


def numbers(version):
    return tuple(int(part) for part in re.findall(r"\d+", version))


def is_of_another_python():
    """Whether .venv was begun with another Python. `venv` would mix the two, and say nothing."""
    if not (VENV / "pyvenv.cfg").exists():
        return False
    python = VENV / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    compare = "import sys; sys.exit(sys.version != sys.argv[1])"
    try:
        return subprocess.call([str(python), "-c", compare, sys.version]) != 0
    except OSError:  # that Python has been uninstalled
        return True


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    is_inside = Path(sys.prefix).resolve() == VENV.resolve()
    reason = refusal(sys.version_info[:2], this_system())
    if reason:
        lines = [reason, "This is Python " + platform.python_version() + ", " + sys.executable]
        if is_inside:
            lines.append("Delete the folder .venv, which was made with it.")
        sys.exit("\n".join(lines))
    if is_of_another_python():
        sys.exit("The folder .venv was made with another Python. Delete it, and start again.")
    if not is_inside:
        sys.exit(subprocess.call([sys.executable, "-m", "venv", str(VENV)]))


if __name__ == "__main__":
    main()
