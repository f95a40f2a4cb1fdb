"""Reading and writing label files. `reading` is the way in, and each format has a file."""
