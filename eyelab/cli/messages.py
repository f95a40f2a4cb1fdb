"""What the commands tell the user besides their results, and their exit statuses."""

import sys

FAILED, REFUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def say(message: str) -> None:
    """Tell the user something on stderr, above any progress bar."""
    from tqdm import tqdm  # slow to import, and help does without

    tqdm.write(message, sys.stderr)


def explain(error: Exception) -> str:
    """The message of `error`, with the system's own in plain words."""
    if not (isinstance(error, OSError) and error.filename):
        return str(error)
    # The second name is the target of a move. Windows replaces no file that is open in Excel.
    if error.filename2 and isinstance(error, PermissionError):
        return f"cannot replace {error.filename2}: if another program has it open, close it"
    return f"{error.filename2 or error.filename}: {error.strerror}"
