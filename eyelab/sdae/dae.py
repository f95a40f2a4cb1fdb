"""The denoising autoencoder (Tang et al., section 3.2, eqs. 2-5)."""

from dataclasses import dataclass

import numpy as np

from eyelab.arrays import Floats
from eyelab.nn.losses import squared_error
from eyelab.nn.network import Dense, Network
from eyelab.options import choose
from eyelab.sdae.noise import NOISES, Noise
from eyelab.sdae.sparsity import Penalty, weighted_sparsity


@dataclass(eq=False)
class DenoisingAutoencoder:
    """An encoder and a decoder that learn to restore an input from a corrupted copy.

    With more hidden units than inputs it is overcomplete; with fewer, a bottleneck. The
    defaults are the paper's, which gives no sparsity weight.
    """

    network: Network  # of two layers
    noise: str | Noise = "salt_and_pepper"
    noise_level: float = 0.5
    weight_penalty: float = 1e-4
    sparsity_penalty: str | Penalty = "kl"
    sparsity_target: float = 0.05
    sparsity_weight: float = 0.1

    @property
    def encoder(self) -> Dense:
        """h = f(W1 x), eq. 3. Column j of its weights is unit j's filter."""
        return self.network.layers[0]

    @property
    def decoder(self) -> Dense:
        """x^ = f(W2 h), eq. 4."""
        return self.network.layers[1]

    def corrupt(self, clean: Floats, rng: np.random.Generator) -> Floats:
        corrupted = choose("noise", self.noise, NOISES)(clean, self.noise_level, rng)
        return np.asarray(corrupted, clean.dtype)

    def objective(self, clean: Floats, corrupted: Floats) -> tuple[float, list[Floats]]:
        """Eq. 2 plus eq. 5 on a batch, and the gradient for each of the network's parameters."""
        return self.network.objective(
            corrupted, clean, squared_error, self.weight_penalty, self.sparsity
        )

    def sparsity(self, hidden: Floats) -> tuple[float, Floats]:
        """The weighted sparsity penalty on the `hidden` layer, and its slope there."""
        settings = self.sparsity_penalty, self.sparsity_target, self.sparsity_weight
        return weighted_sparsity(hidden, self.encoder.activation, *settings)
