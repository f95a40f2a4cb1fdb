"""Dense neural networks, with backpropagation written out, and the inputs that they read."""
