"""Reading and writing label files. `reading` is the way in, and every format takes the same path.

1. `formats` recognises the format, whose reader makes a `Table` with a `Label` for each entry.
2. `columns` and `classes` decide which rows are eyes and whose they are, or else ask the user.
3. `image_finder` finds each row's image, and `checking` checks the row against it.
4. `converting` makes `Faces` or `Frames` of them.
"""
