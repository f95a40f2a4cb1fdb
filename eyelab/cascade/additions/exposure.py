"""Our addition for very dark or washed-out photos, whose edges would pass for noise."""

import numpy as np

from eyelab.arrays import Image

# A photo is faint if all but its darkest and brightest 1% lie within so many grey levels.
FAINT = 64
MAX_GAIN = 16  # beyond this there is only noise to enlarge
SAMPLES = 64  # pixels looked at along each side


def stretch_if_faint(image: Image) -> Image | None:
    """A faint `image` with its grey levels spread out. None for any other, or for a blank one."""
    height, width = image.shape
    levels = np.sort(image[:: height // SAMPLES + 1, :: width // SAMPLES + 1], None, "stable")
    outliers = len(levels) // 100
    dark, bright = int(levels[outliers]), int(levels[-1 - outliers])
    if not 0 < bright - dark < FAINT:
        return None
    gain = min(255 / (bright - dark), MAX_GAIN)
    table = ((np.arange(256) - dark) * gain).clip(0, 255).astype(np.uint8)
    return table[image]
