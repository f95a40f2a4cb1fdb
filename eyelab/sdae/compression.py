"""Our addition: what `LabelMapDetector.compress` does."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from eyelab.images import as_grey, by_position
from eyelab.nn.low_rank import factorise
from eyelab.nn.network import Network
from eyelab.options import check_range
from eyelab.sdae.patches import pad_to_patch

if TYPE_CHECKING:
    from eyelab.sdae.detector import LabelMapDetector

MEASURED_PATCHES, PATCHES_PER_RANK = 16_000, 4  # at most, and at least


def compress_network(
    model: "LabelMapDetector", frames: Sequence[ArrayLike], ranks: int | Sequence[int]
) -> Network:
    """The model's network with thin layers, which are measured on patches of the `frames`."""
    count = len(model.network_.layers)
    each = list(ranks) if isinstance(ranks, Iterable) else [ranks] * count
    if len(each) != count:
        raise ValueError(f"ranks needs one number, or one for each of the {count} layers")
    for rank in each:
        check_range("each of ranks", rank, 1, whole=True)
    frames, patches = by_position(frames), []
    for index in np.random.default_rng(0).permutation(len(frames)):
        _, small = model.shrink(as_grey(frames[index]))
        patches += list(model.cut_grid(pad_to_patch(small, model.patch_size_)[0])[0])
        if len(patches) >= MEASURED_PATCHES:
            break
    if len(patches) < (needed := PATCHES_PER_RANK * max(each)):
        raise ValueError(f"these ranks need {needed} patches, and X has only {len(patches)}")
    return factorise(model.network_, model.inputs(np.array(patches)), each).packed()
