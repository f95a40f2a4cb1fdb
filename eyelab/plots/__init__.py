"""The lessons' figures. Each has a description, made from its own numbers. None has a widget."""
