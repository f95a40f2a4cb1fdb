"""The lessons' figures. They use no widgets and no pyplot state, so they can be tested alone."""
