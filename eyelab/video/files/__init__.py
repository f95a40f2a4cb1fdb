"""Reading video files despite damage: container, packets, frames, pixels, and then `reading`."""
