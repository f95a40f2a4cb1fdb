"""Running a student's cells in a kernel of their own, within limits of time and memory.

The limits are kept by watching the kernel from outside, which needs no fork and no rlimit. What
the kernel may reach is up to `sandbox`.
"""

import queue
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import psutil
from jupyter_client import BlockingKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from eyelab.course import sandbox
from eyelab.course.reading import Figure, figure_in

START_WITHIN = 900  # seconds; a kernel that does not start gives no mark, and is tried again later
POLL = 0.05  # seconds between looks at the kernel
WAITING_FACTOR = 5  # a cell that sleeps, and so uses no processor, gets this many times the limit
# A process that only waits for a processor or the disk is not asleep.
# Other systems call a sleeping process "running" too. There, only its processor time can tell.
READY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) if sys.platform == "linux" else ()
BUDGET = 4  # after this many times the limit, a notebook's optional cells are skipped
MAX_TEXT, MAX_FIGURES = 5000, 10  # kept from one cell
MAX_UNREAD = 100_000  # messages; ZeroMQ drops those beyond 1,000 while we wait for a processor
FIRST_STEP = """
def prepare():
    import random, sys, numpy
    # IPython's own exit() ends the kernel a moment later, in the middle of some innocent cell.
    get_ipython().ask_exit = sys.exit
    # Numbers that a student left unseeded are the same in every run, also from default_rng().
    random.seed(0)
    numpy.random.seed(0)
    numpy.random.bit_generator.randbits = random.Random(0).getrandbits
prepare()
del prepare
"""


@dataclass(frozen=True)
class Limits:
    """What a student's kernel may use."""

    seconds: float = 30  # of processor time for one cell, so that a busy machine costs no marks
    megabytes: float = 2000


class Step(NamedTuple):
    """Code to run. A step is skipped if an earlier one of its `name` had to be stopped."""

    name: str
    code: str
    defines: bool = True  # later steps may need it, so it is run again after a restart
    optional: bool = False  # skipped once the notebook has used its BUDGET
    setup: str = ""  # runs before `code`, and also where `code` is skipped or was run already


@dataclass
class Outcome:
    """What running one step printed, drew or raised."""

    text: str = ""  # all that was printed
    figures: list[Figure] = field(default_factory=list)
    value: str = ""  # of the last line
    error: str = ""  # the exception that ended it
    stopped: str = ""  # why the kernel did not finish it

    def take(self, kind: str, content: dict[str, Any]) -> None:
        """Keep the text and the PNGs of one message from the kernel."""
        data = content.get("data", {})
        if kind == "stream":
            self.text = (self.text + content["text"])[:MAX_TEXT]
        elif kind == "error":
            self.error = f"{content['ename']}: {content['evalue']}"[:MAX_TEXT]
        elif kind in ("execute_result", "display_data"):
            if (figure := figure_in(data)) and len(self.figures) < MAX_FIGURES:
                self.figures.append(figure)
            if kind == "execute_result":
                self.value = str(data.get("text/plain", ""))[:MAX_TEXT]


def run_steps(
    steps: Sequence[Step],
    limits: Limits,
    cancel: Event | None = None,
    *,
    confined: bool = True,
    keep_caches: bool = False,
) -> list[Outcome]:
    """Each step's outcome. After one is stopped, the rest go on in a new kernel without it.

    `keep_caches` is for the instructor's own code: later kernels start from what it compiled.
    """
    outcomes: dict[int, Outcome] = {}
    stopped: dict[str, str] = {}
    spent = 0.0
    while len(outcomes) < len(steps):
        with (
            sandbox.own_folder(keep_caches) as folder,
            _started_kernel(folder, confined, limits, cancel or Event()) as kernel,
        ):
            kernel.run(FIRST_STEP)
            for index, step in enumerate(steps):
                if step.setup:
                    kernel.run(step.setup)
                if step.name in stopped:
                    outcomes.setdefault(index, Outcome(stopped=stopped[step.name]))
                elif step.optional and spent + kernel.spent > BUDGET * limits.seconds:
                    outcomes.setdefault(index, Outcome(stopped="skipped: the notebook is too slow"))
                elif index not in outcomes or step.defines:
                    outcome = kernel.run(step.code)
                    outcomes.setdefault(index, outcome)
                    if outcome.stopped:
                        stopped[step.name] = outcome.stopped
                        break
            spent += kernel.spent
    return [outcomes[index] for index in range(len(steps))]


@dataclass
class _Kernel:
    """A running Jupyter kernel, whose time and memory are watched."""

    manager: KernelManager
    client: BlockingKernelClient
    process: psutil.Process
    folder: Path
    limits: Limits
    cancel: Event
    spent: float = 0.0  # seconds that count against the limit

    def run(self, code: str) -> Outcome:
        """Run `code`, until it ends or exceeds a limit."""
        outcome = Outcome()
        looked, slept = time.monotonic(), 0.0
        used_before = used = self._usage()[0]
        request = self.client.execute(code, allow_stdin=False, stop_on_error=False)
        finished = False
        while not (finished or outcome.stopped):
            with suppress(queue.Empty):
                message = self.client.get_iopub_msg(timeout=POLL)
                if message["parent_header"].get("msg_id") == request:
                    outcome.take(message["msg_type"], message["content"])
                    finished = message["content"].get("execution_state") == "idle"
            if self.cancel.is_set():
                raise InterruptedError("marking was cancelled")
            if time.monotonic() - looked >= POLL:
                looked, last = time.monotonic(), used
                used, megabytes, is_ready = self._usage()
                # Looks are counted, and not the clock, which runs on while a laptop is shut.
                slept += POLL * (used == last and not is_ready)
                outcome.stopped = self._limit_exceeded(used - used_before, slept, megabytes)
        self.spent += max(used - used_before, slept / WAITING_FACTOR)
        return outcome

    def _limit_exceeded(self, used: float, slept: float, megabytes: float) -> str:
        if not self.manager.is_alive():
            return "ended Python, by a crash or a call to exit"
        if megabytes > self.limits.megabytes:
            return f"out of memory: it took over {self.limits.megabytes:g} MB"
        if max(used, slept / WAITING_FACTOR) > self.limits.seconds:
            return f"out of time: an endless loop, or over {self.limits.seconds:g} s of work"
        return ""

    def _usage(self) -> tuple[float, float, bool]:
        """The seconds and megabytes that the kernel's processes used, and whether any is READY.

        Its files count as memory, so that it cannot fill the disk.
        """
        seconds, size, is_ready = 0.0, sandbox.bytes_in(self.folder), False
        for process in _with_descendants(self.process):
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])  # its own, and its ended children's
                size += process.memory_info().rss
                is_ready |= process.status() in READY
        return seconds, size / 1e6, is_ready


def _with_descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


@contextmanager
def _started_kernel(
    folder: Path, confined: bool, limits: Limits, cancel: Event
) -> Iterator[_Kernel]:
    """Start a kernel in `folder`. It is killed afterwards, with all that it started."""
    # With no folders to search, the kernel is this Python's own.
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    python = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.kernel_spec.argv = (sandbox.command(folder) if confined else []) + python  # type: ignore[union-attr]
    manager.connection_file = str(folder / "kernel.json")
    if sys.platform != "win32":  # the sandbox has no network, and kernels can race for TCP ports
        manager.transport, manager.ip = "ipc", str(folder / "k")
    manager.start_kernel(
        cwd=str(folder / sandbox.WORK),
        env=sandbox.environment(folder),
        extra_arguments=["--HistoryManager.enabled=False"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    process = psutil.Process(manager.provisioner.pid)  # type: ignore[union-attr]
    client = manager.client()
    try:
        client.context.rcvhwm = MAX_UNREAD
        client.start_channels(stdin=False, hb=False, control=False)
        client.wait_for_ready(timeout=START_WITHIN)
        yield _Kernel(manager, client, process, folder, limits, cancel)
    finally:
        client.stop_channels()
        for child in _with_descendants(process)[1:]:
            with suppress(psutil.Error):
                child.kill()
        manager.shutdown_kernel(now=True)
