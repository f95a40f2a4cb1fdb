"""What a student's kernel may reach: its own folder, a read-only Python, and no network.

The confining is done by bubblewrap, which starts the kernel in Linux namespaces of its own. It
sees only the folders that are listed here, so it cannot see the course, the clone or the home.
"""

import os
import re
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pooch

import eyelab
from eyelab.course import CourseError
from eyelab.course.folder import write_file

UNCONFINED = "--allow-access-to-my-files-and-network"
WORK, CACHES = "work", "caches"  # in a kernel's folder
SYSTEM = (
    *("/bin", "/lib", "/lib32", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/etc/alternatives", "/etc/fonts"),
    *("/etc/ld.so.cache", "/nix/store", "/sys/devices/system/cpu"),
)
IN_A_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")  # not the whole: it may be the home or a clone
# The rest of the environment may hold the instructor's tokens.
PASSED_ON = re.compile(
    r"PATH|USER(NAME|PROFILE)?|SYSTEMROOT|WINDIR|COMSPEC|PATHEXT|(LOCAL)?APPDATA"
    r"|LANG|LC_\w+|PYTHON\w+|NUMBA_\w+|(DY)?LD_LIBRARY_PATH|CONDA_PREFIX",
    re.IGNORECASE,
)
SETTINGS = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    "PYTHONHASHSEED": "0",  # or a set of strings has another order in each run
    "PIP_NO_INDEX": "1",  # a `%pip install` left in one notebook would change everyone's packages
}
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
INSTALL = "on Linux or in Windows' WSL, install bubblewrap (`sudo apt install bubblewrap`)"
ALLOW_NAMESPACES = "have your administrator allow user namespaces, which bubblewrap needs"
ADD_PROFILE = """exempt bubblewrap from AppArmor's ban on user namespaces (Ubuntu 24.04's default):
    echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}' \\
        | sudo tee /etc/apparmor.d/bwrap
    sudo apparmor_parser --replace /etc/apparmor.d/bwrap"""


def check_sandbox(*private: Path) -> None:
    """Raise unless a kernel can be confined here, and would see nothing of `private`."""
    for path in private:
        for folder in _readable():
            if path.resolve().is_relative_to(folder.resolve()):
                raise CourseError(f"notebooks may read {folder}, so move {path} out of it")
    cause = "bubblewrap is not installed" if sys.platform == "linux" else "it needs Linux"
    remedy = INSTALL
    if program := shutil.which("bwrap"):
        with own_folder() as folder:
            words = [*command(folder), sys.executable, "-c", ""]
            trial = subprocess.run(words, env=environment(folder), capture_output=True)
        if trial.returncode == 0:
            return
        cause = trial.stderr.decode(errors="replace").strip()
        is_banned = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_bytes().strip() == b"1"
        remedy = ADD_PROFILE.format(Path(program).resolve()) if is_banned else ALLOW_NAMESPACES
    raise CourseError(
        f"the students' code cannot be confined here ({cause}), so nothing was run. You can:\n"
        f"- {remedy}\n"
        '- grade in the container that instructor/grading.md describes, under "Confinement"\n'
        f"- pass {UNCONFINED}. Each notebook can then read the solutions and\n"
        "  its classmates' work, change the gradebook or any file of yours, and use the network."
    )


def command(folder: Path) -> list[str]:
    """The words to put before a command, so that it can write to `folder` and nowhere else."""
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    words += ["--bind", str(folder / "tmp"), "/tmp", "--bind", str(folder / "tmp"), "/dev/shm"]
    for path in _readable():
        words += ["--ro-bind-try", str(path), str(path)]
    words += ["--bind", str(folder), str(folder), "--chdir", str(folder / WORK)]
    # Jupyter's kernel would end on finding that its parent has another number in here.
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--unsetenv", "JPY_PARENT_PID"]


def environment(folder: Path) -> dict[str, str]:
    """The variables for a kernel, which send all that it writes to `folder`."""
    passed_on = {name: text for name, text in os.environ.items() if PASSED_ON.fullmatch(name)}
    paths = {
        **dict.fromkeys(["HOME", "IPYTHONDIR", "TMPDIR", "TEMP", "TMP"], folder / "tmp"),
        "NUMBA_CACHE_DIR": folder / CACHES / "numba",
        "MPLCONFIGDIR": folder / CACHES / "matplotlib",
        "PYTHONUSERBASE": site.getuserbase(),  # which would otherwise move with the home
    }
    return passed_on | SETTINGS | {name: str(path) for name, path in paths.items()}


@contextmanager
def own_folder(keep_caches: bool = False) -> Iterator[Path]:
    """A new folder for one kernel, with a copy of the caches that no student's code has touched."""
    caches = Path(pooch.os_cache("eyelab"), "grading")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        for name in (WORK, CACHES, "tmp"):
            (folder / name).mkdir()
        with suppress(OSError):  # without them a kernel is only slower
            shutil.copytree(caches, folder / CACHES, dirs_exist_ok=True)
        yield folder
        if keep_caches:
            with suppress(OSError):
                for path in filter(Path.is_file, (folder / CACHES).rglob("*")):
                    kept = caches / path.relative_to(folder / CACHES)
                    if not kept.exists() or kept.stat().st_mtime < path.stat().st_mtime:
                        write_file(kept, path.read_bytes())


def bytes_in(folder: Path) -> int:
    """The size of the files in a running kernel's `folder`."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # it may be gone already
                total += Path(parent, name).lstat().st_size
    return total


def _readable() -> list[Path]:
    """The system's libraries, this Python with its packages, and eyelab's package alone."""
    executables = [Path(sys.executable)]
    while executables[-1].is_symlink():
        executables.append(executables[-1].parent / executables[-1].readlink())
    pythons = {Path(sys.prefix), Path(sys.base_prefix), *(path.parents[1] for path in executables)}
    folders = [*map(Path, SYSTEM), *(python / name for python in pythons for name in IN_A_PYTHON)]
    folders += [Path(entry) for entry in sys.path if entry and any(Path(entry).glob("*.dist-info"))]
    folders.append(Path(eyelab.__file__).parent)
    distinct = sorted({Path(os.path.abspath(folder)) for folder in folders})  # noqa: PTH100 (links stay)
    return [path for path in distinct if not any(parent in distinct for parent in path.parents)]
