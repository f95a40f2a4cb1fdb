"""The zip archive that students get: the package, the lessons and a course's assignments."""

import io
import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from eyelab.course import CourseError

# Listed one by one, so that nothing else that lies in the clone can reach the students.
BUNDLED = (
    *("LICENSE", "Makefile", "constraints.txt", "environment.yml", "pyproject.toml"),
    "eyelab/**/*",
    *(f"docs/**/*.{kind}" for kind in ("md", "png")),
    "data_scripts/*.py",
    *("notebooks/[0-9][0-9]_*.ipynb", "notebooks/[0-9][0-9]b_*.ipynb"),
    *(f"notebooks/{page}.ipynb" for page in ("bibliography", "glossary", "mathematics")),
    "notebooks/solutions/[0-9][0-9]*_*.py",
    "notebooks/assignments/project_briefs.ipynb",
    "notebooks/assignments/worked_project.ipynb",
)
README = Path("instructor", "bundle_readme.txt")
RELATIVE_LINK = re.compile(r"!?\[(?P<text>[^\]]*)\]\((?P<target>[^:#)]+)(#[^)]*)?\)")


def write_bundle(path: Path, clone: Path, assignments: Iterable[Path]) -> None:
    """Pack the BUNDLED files of `clone`, with `assignments` in place of the public copies."""
    files = {
        file.relative_to(clone).as_posix(): file
        for pattern in BUNDLED
        for file in sorted(clone.glob(pattern))
        if file.is_file() and not _is_hidden(file.relative_to(clone))
    }
    files |= {f"notebooks/assignments/{file.name}": file for file in assignments}
    files["README.md"] = clone / README
    paths = {*files, *map(posixpath.dirname, files)}
    with ZipFile(path, "w") as bundle:
        for name, file in files.items():
            content = file.read_bytes()
            if name.endswith(".md"):
                content = _without_dead_links(content.decode("utf-8"), name, paths).encode("utf-8")
            elif name == "Makefile":
                content = _without_tests(content.decode("utf-8")).encode("utf-8")
            entry = ZipInfo.from_file(file, f"eyelab-course/{name}", strict_timestamps=False)
            bundle.writestr(entry, content, ZIP_DEFLATED)


def entry_name(assignment: Path) -> str:
    """Where the bundle holds the notebook `assignment`."""
    return f"eyelab-course/notebooks/assignments/{assignment.name}"


def bundle_with(path: Path, name: str, content: bytes) -> bytes:
    """The bundle at `path`, with `content` in its entry `name`."""
    file = io.BytesIO()
    try:
        with ZipFile(path) as old, ZipFile(file, "w") as new:
            for entry in old.infolist():
                new.writestr(entry, content if entry.filename == name else old.read(entry))
    except BadZipFile as error:
        raise CourseError(f"{path} is damaged: restore it, or move it away") from error
    return file.getvalue()


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in path.parts)


def _without_tests(makefile: str) -> str:
    """The rules that students can use: the bundle has no tests."""
    rules = re.split(r"\r?\n\r?\n", makefile)
    return "\n\n".join(rule for rule in rules if "installed-for-tests" not in rule) + "\n"


def _without_dead_links(markdown: str, page: str, paths: Collection[str]) -> str:
    """A link from `page` to none of the `paths`, such as the instructor's guide, becomes text."""

    def fix(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), link["target"]))
        return link[0] if target in paths else link["text"]

    return RELATIVE_LINK.sub(fix, markdown)
