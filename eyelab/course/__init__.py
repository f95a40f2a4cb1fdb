"""The instructor's tools: setting the assignments, and marking them. They need nbgrader."""


class CourseError(ValueError):
    """Something that the instructor must put right. The message says what."""
