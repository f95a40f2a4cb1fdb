"""Reading video files, despite damage. `reading` is the way in.

`containers` opens a file, and `damage` checks its packets. `decoding` makes frames of the sound
ones, `clock` gives each its time, and `pixels` turns it into an array.
"""
