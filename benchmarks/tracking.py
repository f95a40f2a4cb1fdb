"""Measure `EyeTracker`: its speed beside MediaPipe's iris mesh, its steadiness, and hard clips.

It needs Linux, Python 3.11 or 3.12, the public sets (docs/data.md), and Intel's sample clips in
the folder `clips` beside them (docs/video.md). The first run builds MediaPipe's environment.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from operator import ne
from pathlib import Path

import numpy as np
from hard_clips import Frame, Studio
from PIL.Image import fromarray
from race import Worker, race
from report import print_tables, processor
from scipy.ndimage import label

from eyelab import EyeLocator, EyeTracker, read_video
from eyelab.data.splits import set_folder
from eyelab.geometry import eye_distance
from eyelab.results import Results, Row
from eyelab.video import BlinkDetector
from eyelab.video.practice import RATE, practice_clip
from eyelab.video.writing import write_video

ONE_PERSON = {"one face": ("learn", "milk"), "and a skull on the shirt": ("help", "yes")}
SEVERAL = ("head-pose-face-detection-female-and-male", "face-demographics-walking-and-pause")
SETTLING = 10  # frames at a clip's start that jitter and lag leave out
# The command reports on itself, since the peak that a parent is told includes the parent's own.
REPORTING = """
import sys, time, eyelab.cli
status = eyelab.cli.main()
print(time.process_time(), open("/proc/self/status").read())
sys.exit(status)
"""


def speed(_: Studio, __: int) -> Iterator[Row]:
    """Processor time from an RGB frame of 640x360 to the answer, on 20 seconds of each clip.

    The clips are enlarged, since MediaPipe would miss one of the faces, and played to and fro.
    """
    for kind, clips in ONE_PERSON.items():
        yield from ({"clips": kind} | row for row in _race_on(clips))


def _race_on(clips: Sequence[str]) -> Iterator[Row]:
    seconds, followed = defaultdict(list), Counter()
    for clip in clips:
        video = read_video(set_folder("clips") / f"{clip}.mkv", colour=True)
        frames = [np.array(fromarray(f[:270, 80:560]).resize((640, 360))) for _, f in video]
        played = list(islice(cycle(frames + frames[::-1]), 20 * RATE))
        with (
            Worker("mediapipe", "iris_mesh", avx2=True, video=True, clock="process_time") as peer,
            Worker("eyelab", "tracker", avx2=True, clock="process_time") as ours,
        ):
            workers = {"MediaPipe iris mesh, video mode": peer, "EyeTracker": ours}
            for name, run in race(workers, played, turn=RATE).items():
                seconds[name] += run.seconds
                followed[name] += sum(len(answer) == 1 for answer in run.answers)
    slowest = max(map(np.mean, seconds.values()))
    for name, times in seconds.items():
        yield {
            "method": name,
            "mean ms": round(1000 * np.mean(times), 3),
            "median ms": round(1000 * np.median(times), 3),
            "99th percentile": round(1000 * np.percentile(times, 99), 2),
            "times as fast": round(slowest / np.mean(times), 1),
            "one face, %": _percent(followed[name] / len(times)),
        }


def steadiness(studio: Studio, count: int) -> Iterator[Row]:
    """Jitter is the eyes' standard deviation on a still face. Lag is in frames, by regression."""
    locator = EyeLocator.pretrained()
    for noise in (2.0, 5.0, 10.0):
        ratios = []
        for _ in range(count // 4):
            clip = list(studio.swaying(0, noise))
            located = [_nearest(locator.locate(frame.image), frame.eyes[0]) for frame in clip]
            jitters = [np.nanvar(_eyes(f), axis=0).mean() for f in (_follow(clip)[0], located)]
            ratios.append(np.sqrt(jitters[0] / jitters[1]))
        yield {"what": f"jitter over locate's, noise {noise:g}"} | _summary(ratios)
    for top_speed in (0.25, 1.0, 6.0):
        lags = []
        for _ in range(count // 4):
            clip = list(studio.swaying(top_speed))
            truth = np.array([frame.eyes[0] for frame in clip])
            velocity = np.gradient(truth, axis=0)[SETTLING:]
            velocity -= velocity.mean(axis=0)  # so that a constant offset is no lag
            behind = truth[SETTLING:] - _eyes(_follow(clip)[0])
            lags.append(np.nansum(behind * velocity) / np.sum(velocity**2))
        yield {"what": f"lag, up to {top_speed:g} eye distances a second"} | _summary(lags)


def real_clips(_: Studio, __: int) -> Iterator[Row]:
    """Nobody changes places in these, so a swap would change the tracks' order across the frame."""
    films = [f"{name}.mkv" for clips in ONE_PERSON.values() for name in clips]
    for name in [*(f"{name}.gif" for name in SEVERAL), *films]:
        tracker, orders = EyeTracker(), Counter()
        for seconds, frame in read_video(set_folder("clips") / name):
            faces = sorted(tracker.update(frame, seconds), key=lambda face: face.eyes[0, 0])
            orders[" ".join(str(face.track) for face in faces)] += 1
        [(order, frames)] = orders.most_common(1)
        yield {"clip": name, "frames": orders.total(), "tracks": order, "frames with those": frames}


def hard_clips(studio: Studio, count: int) -> Iterator[Row]:
    """Closed eyes, blinks, make-up, a hand over one eye and 40 degrees of roll."""
    locator, tallies = EyeLocator.pretrained(), {"EyeTracker": Counter(), "locate": Counter()}
    for _ in range(count):
        clip = list(studio.hard())
        [followed] = _follow(clip)
        [(main, _)] = Counter(face.track for face in followed if face).most_common(1) or [(0, 0)]
        answers = {
            "EyeTracker": [face if face and face.track == main else None for face in followed],
            "locate": [_nearest(locator.locate(frame.image), frame.eyes[0]) for frame in clip],
        }
        for name, faces in answers.items():
            for face, frame in zip(faces, clip, strict=True):
                tallies[name].update(frames=1, found=bool(face))
                for eye in {0, 1} - {frame.covered} if face else ():
                    is_right = bool(face.openness[eye] < 0.5) == frame.closed
                    tallies[name].update({(frame.closed, is_right): 1})
        detector, found = BlinkDetector(), set()
        closures, _ = label([frame.closed for frame in clip])  # each frame's closure, or 0
        for face, frame in zip(followed, clip, strict=True):
            for blink in detector.update([face] if face else [], frame.seconds):
                closure = closures[round((blink.start + blink.end) / 2 * RATE - 0.5)]
                is_new = closure and closure not in found  # a second report of one is false
                tallies["EyeTracker"]["blinks" if is_new else "false blinks"] += 1
                found.add(closure)
    for name, n in tallies.items():
        right, wrong = n[False, True] + n[True, True], n[False, False] + n[True, False]
        yield {
            "method": name,
            "followed, %": _percent(n["found"] / n["frames"]),
            "state right, %": _percent(right / (right + wrong)),
            "of open eyes": _percent(n[False, True] / (n[False, True] + n[False, False])),
            "of closed eyes": _percent(n[True, True] / (n[True, True] + n[True, False])),
        } | (
            {"closures found": f"{n['blinks']} of {4 * count}", "false": n["false blinks"]}
            if name == "EyeTracker"
            else {}
        )


def quick_blinks(studio: Studio, count: int) -> Iterator[Row]:
    """Quick and partial blinks, with the two thresholds alone and with dips too."""
    for rate in (30, 16):
        tallies = {"two thresholds": Counter(), "with dips": Counter()}
        for _ in range(count):
            clip, times = studio.blinking(rate)
            faces = [[face] if face else [] for face in _follow(clip)[0]]
            detectors = BlinkDetector(depth=np.inf), BlinkDetector()
            for tally, detector in zip(tallies.values(), detectors, strict=True):
                seen = zip(faces, clip, strict=True)
                starts = [b.start for f, frame in seen for b in detector.update(f, frame.seconds)]
                found = sum(any(abs(start - time) < 0.15 for start in starts) for time in times)
                tally.update(found=found, false=len(starts) - found)
        for name, n in tallies.items():
            counts = {"found": f"{n['found']} of {3 * count}", "false": n["false"]}
            yield {"frames a second": rate, "method": name} | counts


def comings_and_goings(studio: Studio, count: int) -> Iterator[Row]:
    """A face that enters, one that leaves, and two that cross."""
    outcomes = Counter()
    for _ in range(count):
        clip = list(studio.entering())
        start = next(frame.seconds for frame in clip if np.isfinite(frame.eyes).all())
        times = [frame.seconds for frame, face in zip(clip, _follow(clip)[1], strict=True) if face]
        outcomes["enters: found within a third of a second"] += min(times or [9]) - start <= 1 / 3

        tracker, clip = EyeTracker(), list(studio.leaving())
        answers = [tracker.update(frame.image, frame.seconds) for frame in clip]
        late = sum(bool(a) for a, f in zip(answers, clip, strict=True) if np.isnan(f.eyes).all())
        outcomes["leaves: no answer once it has gone"] += late == 0
        outcomes["leaves: none after 0.3 s"] += late <= 0.3 * RATE

        people = [
            [f.track for f in faces if f] or [0] for faces in _follow(list(studio.crossing()))
        ]
        firsts, lasts = ([tracks[end] for tracks in people] for end in (0, -1))
        outcomes["cross: neither takes the other's number"] += all(map(ne, lasts, firsts[::-1]))
        outcomes["cross: both keep their own"] += firsts == lasts and 0 not in firsts
    for what, good in outcomes.items():
        yield {"what": what, "clips": f"{good} of {count}"}


def memory(_: Studio, __: int) -> Iterator[Row]:
    """The peak memory of `eyelab track`, on lesson 13's clip over and over."""
    import av

    with tempfile.TemporaryDirectory() as name:
        piece, clip, table = (Path(name) / file for file in ("piece.mkv", "clip.mkv", "eyes.csv"))
        with write_video(piece) as write:
            for seconds, frame in practice_clip(noise=0):
                write(frame, seconds)
        for minutes in (1, 60):
            with av.open(clip, "w") as target:
                for repeat in range(10 * minutes):
                    with av.open(piece) as source:
                        if not repeat:
                            stream = target.add_stream_from_template(source.streams.video[0])
                        for packet in (one for one in source.demux() if one.size):
                            packet.pts = packet.dts = packet.pts + 6000 * repeat  # milliseconds
                            packet.stream = stream
                            target.mux(packet)
            command = [sys.executable, "-c", REPORTING, "track", clip, "-qo", table, "--overwrite"]
            report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            with table.open("rb") as rows:
                yield {
                    "minutes": minutes,
                    "rows": sum(1 for _ in rows) - 1,
                    "peak MB": round(int(report.split("VmHWM:")[1].split()[0]) / 1024),
                    "processor seconds": round(float(report.split()[0])),
                }


def _follow(clip: list[Frame]) -> list[list]:
    """For each person in `clip`, the tracker's face in each frame, or None."""
    tracker = EyeTracker()
    answers = [(tracker.update(frame.image, frame.seconds), frame.eyes) for frame in clip]
    people = range(len(clip[0].eyes))
    return [[_nearest(faces, eyes[person]) for faces, eyes in answers] for person in people]


def _nearest(faces: Iterable, eyes: np.ndarray):
    """The face whose eyes' midpoint is within a quarter of the eye distance of the true one."""
    limit = eye_distance(eyes) / 4
    return next((f for f in faces if np.linalg.norm((f.eyes - eyes).mean(axis=0)) < limit), None)


def _eyes(faces: list) -> np.ndarray:
    return np.array([face.eyes if face else np.full((2, 2), np.nan) for face in faces[SETTLING:]])


def _summary(values: list[float]) -> Row:
    return {"median": round(np.nanmedian(values), 2), "worst": round(np.nanmax(values), 2)}


def _percent(fraction: float) -> float:
    return round(100 * fraction, 1)


def main() -> None:
    tables = (speed, steadiness, real_clips, hard_clips, quick_blinks, comings_and_goings, memory)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[table.__name__ for table in tables])
    parser.add_argument(
        "--part", choices=("validation", "test"), default="test", help="whose faces"
    )
    parser.add_argument("--clips", type=int, default=40, help="made-up clips of each kind")
    arguments = parser.parse_args()
    if sys.platform != "linux":
        parser.error("this benchmark needs Linux")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the core
    print(f"Measured on {processor()}.")
    try:
        for table in tables:
            if table.__name__ in (arguments.only or [table.__name__]):
                rows = table(Studio(arguments.part), arguments.clips)
                runs = [row | {"table": table.__name__} for row in rows]
                print_tables(table.__name__, Results("", table.__doc__, runs), split_by="table")
    except FileNotFoundError as error:  # a public set is missing
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
