"""Dense neural networks, with backpropagation written out."""
