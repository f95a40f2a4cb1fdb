"""`eyelab track`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np
from tqdm import tqdm

from eyelab.arrays import Image
from eyelab.cascade.locator import EyeLocator
from eyelab.cli.formats import choose_format, face_record, record_writer
from eyelab.cli.messages import FAILED, say
from eyelab.cli.models import only_model
from eyelab.cli.output import check_writable, destination
from eyelab.data.labels.headings import FACE_COLUMNS
from eyelab.data.spreadsheet import write_rows
from eyelab.video import Blink, EyeTracker, Video, VideoError, read_video
from eyelab.video.summary import BlinkSummary
from eyelab.video.writing import FORMATS, write_video

COLUMNS = ("frame", "seconds", "track", *FACE_COLUMNS, "closed")
BLINK_COLUMNS = ("track", "start", "end", "duration", "kind")
ENDINGS = {"annotate": list(FORMATS), "blinks": [".csv"], "plot": [".png", ".svg", ".pdf"]}
BAR = "{l_bar}{bar}| {n:.0f}/{total:.0f} s of the clip [{elapsed}<{remaining}]"
BAR_WITHOUT_END = "{n:.0f} s of the clip [{elapsed}]"
WHY_SKIPPED = (
    "Most frames are stored as changes to earlier ones, so tracking can go on only at the next key "
    "frame, if there is one. The frames that a player shows until then can give false blinks."
)


def run(arguments: argparse.Namespace) -> int:
    """Follow the faces through a clip, and write their eyes, their blinks and the pictures."""
    form = choose_format(arguments)
    _check_targets(arguments)
    video = read_video(arguments.clip, colour=arguments.annotate is not None)
    tracker = EyeTracker(cast(EyeLocator, only_model(arguments)))
    first = next(video)  # if not even that can be read, no file is written
    summary = BlinkSummary(keep_openness=arguments.plot is not None)
    with ExitStack() as stack:
        stack.enter_context(closing(video))
        write = stack.enter_context(record_writer(arguments.output, form, COLUMNS))
        report = _blink_reporter(arguments, stack)
        film = stack.enter_context(write_video(arguments.annotate)) if arguments.annotate else None
        bar = stack.enter_context(_progress_bar(video, arguments))
        for number, (seconds, frame) in enumerate(chain([first], _despite_damage(video))):
            faces = tracker.update(frame, seconds)
            for blink in summary.update(faces, seconds, video.is_after_break):
                report(blink)
            if film:
                from eyelab.plots.annotated import annotate  # it brings in matplotlib

                film(np.asarray(annotate(frame, faces)), seconds)
            bar.update(min(seconds, video.duration or seconds) - bar.n)
            closed = summary.detector.closed
            found = [{"track": f.track, **face_record(f), "closed": closed(f.track)} for f in faces]
            write({"frame": number, "seconds": round(seconds, 4), "faces": found})
        for blink in summary.finish():
            report(blink)
    if arguments.plot:
        from eyelab.plots.openness import OpennessPlot

        OpennessPlot(summary.people.values(), summary.seconds).save(arguments.plot)
    if not arguments.quiet:
        _say_summary(summary, frames=number + 1)
    for span in video.damage:
        say(f"eyelab track: {arguments.clip} is truncated or damaged {span}. That part is skipped.")
    if video.damage:
        say(WHY_SKIPPED)
    return FAILED if video.damage else 0


def _check_targets(arguments: argparse.Namespace) -> None:
    """Raise now, before any work is done, if a file cannot or must not be written."""
    for option, endings in ENDINGS.items():
        path = getattr(arguments, option)
        if path and path.suffix.lower() not in endings:
            raise ValueError(f"--{option} needs a file that ends in {' or '.join(endings)}")
    targets = [path for option in ("output", *ENDINGS) if (path := getattr(arguments, option))]
    if len(set(map(Path.resolve, targets))) < len(targets):
        raise ValueError("--output, --blinks, --annotate and --plot each need a file of their own")
    for path in targets:
        if path.exists() and arguments.clip.exists() and path.samefile(arguments.clip):
            raise ValueError(f"{path} is the clip itself, and is never replaced")
    check_writable(targets, arguments.overwrite)


def _despite_damage(video: Video) -> Iterator[tuple[float, Image]]:
    """The good frames, without the error that follows them, so that the results are saved."""
    with suppress(VideoError):
        yield from video


def _progress_bar(video: Video, arguments: argparse.Namespace) -> tqdm:
    # A bar would break up rows that go to the same terminal.
    is_hidden = arguments.quiet or (sys.stdout.isatty() and not arguments.output)
    look = BAR if video.duration else BAR_WITHOUT_END
    return tqdm(total=video.duration, bar_format=look, disable=is_hidden, leave=False)


def _blink_reporter(arguments: argparse.Namespace, stack: ExitStack) -> Callable[[Blink], Any]:
    """A function that adds a blink to the file of --blinks, or else tells the user of it."""
    if not arguments.blinks:
        return (lambda _: None) if arguments.quiet else _say_blink
    stream = stack.enter_context(destination(arguments.blinks, "csv"))
    write_rows(stream, [BLINK_COLUMNS])

    def write(blink: Blink) -> None:
        times = (blink.start, blink.end, blink.duration)
        cells = ("" if each is None else round(each, 4) for each in times)
        write_rows(stream, [(blink.track, *cells, blink.kind)])

    return write


def _say_blink(blink: Blink) -> None:
    duration = blink.duration
    length = "whose end was not seen" if duration is None else f"for {1000 * duration:.0f} ms"
    say(f"Track {blink.track}: {blink.kind} at {blink.start:.2f} s, {length}.")


def _say_summary(summary: BlinkSummary, frames: int) -> None:
    people = [summary.people[track] for track in sorted(summary.people)]
    blinks, closures = (sum(one.count(kind) for one in people) for kind in ("blink", "closure"))
    say(
        f"Frames done: {frames}; tracks: {len(people)}; "
        f"blinks: {blinks}; longer closures: {closures}."
    )
    for person in people:
        say(f"{person}.")
