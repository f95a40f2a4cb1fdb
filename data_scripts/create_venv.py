"""Create .venv, or say why eyelab cannot be installed with this Python.

It runs before anything is installed, and maybe on an old Python, so it uses no new syntax.
"""

import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

VENV = Path(__file__).resolve().parent.parent / ".venv"


def refusal(python, system):
    """Why numba or eyelab cannot be installed, and what to do; or None if they can.

    `python` is a version such as (3, 13), and `system` is a name such as "win-arm64".
    """
    if not (3, 11) <= python <= (3, 14):
        return "eyelab needs Python 3.11 to 3.14."
    if system == "win32":
        return "This Python is 32-bit, and numba has no wheel for it. Use a 64-bit Python."
    if system == "win-arm64" and python == (3, 11):
        return "On Windows on ARM, numba has no wheel for Python 3.11. Use 3.12 to 3.14."
    if system == "macosx-x86_64" and python == (3, 14):
        return "On an Intel Mac, numba has no wheel for Python 3.14. Use 3.11 to 3.13."
    return None


def this_system():
    """What this Python was built for. Under emulation, that is not the computer's processor."""
    if sys.platform == "darwin":  # one build may serve both processors
        return "macosx-" + platform.machine()
    return sysconfig.get_platform()


def main():
    is_inside = Path(sys.prefix).resolve() == VENV.resolve()
    reason = refusal(sys.version_info[:2], this_system())
    if reason:
        lines = [reason, "This is Python " + platform.python_version() + ", " + sys.executable]
        if is_inside:
            lines.append("Delete the folder .venv, which was made with it.")
        lines.append("To choose another: `make PYTHON=python3.13 lab`, or on Windows `py -3.13`.")
        sys.exit("\n".join(lines))
    if not is_inside:
        sys.exit(subprocess.call([sys.executable, "-m", "venv", str(VENV)]))


if __name__ == "__main__":
    main()
