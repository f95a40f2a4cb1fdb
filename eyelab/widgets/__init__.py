"""Controls, wired to the figures of `eyelab.plots`."""
