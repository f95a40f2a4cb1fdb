"""Two DAEs stacked into the network that draws label maps (Tang et al., fig. 3)."""

import numpy as np

from eyelab.nn.network import Dense, Network
from eyelab.sdae.dae import DenoisingAutoencoder


def stack(
    first: DenoisingAutoencoder, second: DenoisingAutoencoder, rng: np.random.Generator
) -> Network:
    """patch -> h1 -> h2 -> h3 -> label patch. The layers are shared with the DAEs, not copied.

    The first DAE's decoder would redraw the patch. We want its label map, so the last layer
    starts from random weights.
    """
    units, pixels = first.decoder.weights.shape
    last = Dense.random(units, pixels, "sigmoid", rng)
    return Network([first.encoder, second.encoder, second.decoder, last])
