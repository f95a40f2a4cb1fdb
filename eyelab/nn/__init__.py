"""Neural networks with backpropagation written out, and the inputs that they read.

The forward and backward steps: `activations`, `dense`, `convolution`, `network`, `losses`.
Training: `optimisers`, `training`. Inputs: `inputs`, `hog`. A network that reads a `view` of a
face: `crop_network`. For trained networks: `packed`, `low_rank`, `saving`.
"""
