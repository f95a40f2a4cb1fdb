"""The denoising autoencoder (Tang et al., section 3.2, eqs. 2-5)."""

from dataclasses import dataclass

import numpy as np

from eyelab.arrays import Floats
from eyelab.nn.dense import Dense
from eyelab.nn.losses import squared_error
from eyelab.nn.network import Network
from eyelab.options import choose
from eyelab.sdae.noise import NOISES, Noise
from eyelab.sdae.sparsity import Penalty, weighted_sparsity


@dataclass(eq=False)
class DenoisingAutoencoder:
    """An encoder and a decoder that learn to restore an input from a corrupted copy.

    With more hidden units than inputs it is overcomplete; with fewer, a bottleneck. The
    defaults are the paper's, which gives no sparsity weight.

    Parameters
    ----------
    network : Network
        Two layers, the encoder and the decoder, with as many outputs as inputs.
    noise : {"salt_and_pepper", "masking", "gaussian"} or callable, default="salt_and_pepper"
        How the input is corrupted. Your own `noise(x, level, rng)` returns a corrupted copy.
    noise_level : float, default=0.5
        The fraction of the values that are corrupted; for Gaussian noise, its standard deviation.
    weight_penalty : float, default=1e-4
        How much large weights add to the loss: lambda in eq. 2.
    sparsity_penalty : "kl" or callable, default="kl"
        Eq. 5, or your own `penalty(activations, target)`, which returns its value and gradient.
    sparsity_target : float, default=0.05
        The mean activation that each hidden unit should have: rho in eq. 5.
    sparsity_weight : float, default=0.1
        What the sparsity penalty is multiplied by. 0 turns it off.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> dae = DenoisingAutoencoder(Network.random([4, 6, 4], "sigmoid", "sigmoid", rng))
    >>> clean = rng.random((10, 4))
    >>> loss, gradients = dae.objective(clean, dae.corrupt(clean, rng))
    >>> [gradient.shape for gradient in gradients]
    [(4, 6), (6,), (6, 4), (4,)]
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
        """A copy of the batch `clean` with this DAE's noise."""
        corrupted = choose("noise", self.noise, NOISES)(clean, self.noise_level, rng)
        return np.asarray(corrupted, clean.dtype)

    def objective(self, clean: Floats, corrupted: Floats) -> tuple[float, list[Floats]]:
        """The loss on one batch, which is eq. 2 plus eq. 5, and its gradient.

        Unlike eq. 2, it takes the mean of the samples' errors, and does not penalise the biases.

        Parameters
        ----------
        clean, corrupted : arrays of shape (samples, inputs)
            The network reads `corrupted`, and should give back `clean`.

        Returns
        -------
        loss : float
        gradients : list of arrays
            With respect to the encoder's weights and bias, and then the decoder's.
        """
        return self.network.objective(
            corrupted, clean, squared_error, self.weight_penalty, self.sparsity
        )

    def sparsity(self, hidden: Floats) -> tuple[float, Floats]:
        """The weighted sparsity penalty on the `hidden` layer, and its gradient there."""
        settings = self.sparsity_penalty, self.sparsity_target, self.sparsity_weight
        return weighted_sparsity(hidden, self.encoder.activation, *settings)
