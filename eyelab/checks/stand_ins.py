"""Simple things that the workshops' cases pass in place of a network, a loss or a training.

Each keeps a record of its `usage`, which must be the same as with the solution.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Ints
from eyelab.checks.cases import OnePass
from eyelab.checks.showing import show

Layers = list[tuple[Floats, Floats]]
Stump = tuple[Ints, float, float]
Stage = tuple[list[Stump], float]

PIXEL = np.array([[0, 0, 1, 1, 1]])  # in a window of one pixel, this feature gives that pixel


class BatchLoss:
    """A loss that is easy to follow on paper, and whose gradient is unlike its parameters."""

    def __init__(self) -> None:
        self.usage = {"the number of calls of `batch_loss`": 0}

    def __call__(self, layers: Layers) -> tuple[float, Layers]:
        self.usage["the number of calls of `batch_loss`"] += 1
        errors = [(np.subtract(W, 1), np.add(b, 3)) for W, b in layers]
        loss = sum(np.sum(part**2) for layer in errors for part in layer)
        return loss, [(2 * of_W, 2 * of_b) for of_W, of_b in errors]

    def __repr__(self) -> str:
        return "a stand-in, whose loss is the sum of every (W - 1)² and (b + 3)²"


class Painter:
    """Paints patches of `frame`, whose pixels all differ, and notes where they were cut."""

    def __init__(self, frame: Image, side: int) -> None:
        self.corners = {pixel: (x, y) for (y, x), pixel in np.ndenumerate(frame)}
        self.side = side
        self.calls: list[Floats] = []

    def __call__(self, patches: ArrayLike) -> Floats:
        stack = np.asarray(patches, float)
        if stack.shape[1:] != (self.side, self.side):
            wanted = f"(count, {self.side}, {self.side})"
            raise ValueError(f"`paint` takes all the patches, as {wanted}, and got {stack.shape}")
        self.calls.append(stack)
        return (stack + stack[:, :1, -1:]) / 10

    @property
    def usage(self) -> dict[str, Any]:
        usage: dict[str, Any] = {"the number of calls of `paint`": len(self.calls)}
        corners = [self.corners.get(patch[0, 0]) for stack in self.calls for patch in stack]
        if corners and None not in corners:
            lefts, tops = np.transpose(corners)  # type: ignore[arg-type]
            usage["the list of the patches' left edges"] = np.unique(lefts).tolist()
            usage["the list of the patches' top edges"] = np.unique(tops).tolist()
        return usage | {"the number of patches": len(corners)}

    def __repr__(self) -> str:
        return "a stand-in, which adds each patch's top right pixel to it, and divides by 10"


class StageTrainer:
    """Trains on one-pixel windows: its stage passes the eyes' side of the two means' midpoint."""

    name = "train_stage"

    def __init__(self) -> None:
        self.samples: list[tuple[Floats, Floats]] = []

    def __call__(self, positives: Floats, negatives: Floats) -> Any:
        eyes, others = (np.asarray(each)[:, 1, 1] for each in (positives, negatives))
        self.samples.append((eyes, others))
        means = [each.sum() / max(len(each), 1) for each in (eyes, others)]
        return [(PIXEL, sum(means) / 2, 1.0 if means[0] >= means[1] else -1.0)], 0.0

    @property
    def usage(self) -> dict[str, Any]:
        usage: dict[str, Any] = {}
        for call, (eyes, others) in enumerate(self.samples, start=1):
            usage[f"`positives` in call {call} of `{self.name}`"] = eyes.tolist()
            usage[f"`negatives` in call {call} of `{self.name}`"] = others.tolist()
        return usage | {f"the number of calls of `{self.name}`": len(self.samples)}

    def __repr__(self) -> str:
        return "a stand-in, which cuts halfway between the two classes' means"


class CascadeTrainer(StageTrainer):
    """The same, for a cascade of one such stage."""

    name = "train_cascade"

    def __call__(self, positives: Floats, negatives: Floats) -> Any:
        return [super().__call__(positives, negatives)]


class Votes(OnePass):
    """The cascades' votes, which come one at a time, as from a generator."""

    def __init__(self, votes: Iterable[ArrayLike | None]) -> None:
        super().__init__(None if each is None else np.array(each, float) for each in votes)

    @property
    def usage(self) -> dict[str, int]:
        return {"the number of votes that it takes": self.taken}

    def __repr__(self) -> str:
        texts = ("None" if vote is None else f"array({show(vote)})" for vote in self.items)
        return f"one at a time: {', '.join(texts) or 'nothing'}"
