"""Lessons 07 and 08: diagrams of a cascade, of the 2D grid, and of the search for one eye."""

from itertools import pairwise

from eyelab.plots.diagrams import Diagram
from eyelab.plots.style import GREEN, GREY, PREDICTION, RED


def cascade_diagram() -> Diagram:
    """Draw the path of a window through a cascade of three stages."""
    diagram = Diagram(
        1.9,
        "A window goes through 3 stages in turn, each with more features than the last. If it "
        "passes them all, it is an eye. If it fails one, no later stage is computed.",
    )
    row = [diagram.box("a window", 0.65, 0.45, 1.0, colour=GREY)]
    for number, size in enumerate(("a few", "more", "many"), start=1):
        row.append(diagram.box(f"stage {number}\n{size} features", 0.65 + 1.775 * number, 0.45))
    row.append(diagram.box("accepted:\nan eye", 7.75, 0.45, 1.0, colour=GREEN))
    for (start, end), label in zip(pairwise(row), ("", "pass", "pass", "pass"), strict=True):
        diagram.arrow(start, end, label)
    diagram.box("rejected for good: no later stage is computed", 4.2, 1.55, 4.65, 0.4, colour=RED)
    for number, stage in enumerate(row[1:-1], start=1):
        diagram.arrow(stage, (0.65 + 1.775 * number, 1.35), "fail", colour=RED)
    return diagram


def grid_diagram() -> Diagram:
    """Draw how the stages C_ij of a 2D cascade are trained (Niu et al., section 2.1)."""
    diagram = Diagram(
        3.9,
        "A grid of 3 cascades across and 3 stages down. Each cascade learns from the eyes that the "
        "one before it missed: all, about 1/2, then about 1/4. Each stage learns from the false "
        "alarms of the stages above it.",
    )
    sources = []
    for j, eyes in enumerate(("all the eyes", "about 1/2", "about 1/4"), start=1):
        x = 0.7 + 2.2 * j
        sources.append(diagram.box(eyes, x, 0.75, height=0.4, colour=GREEN))
        stages = [diagram.box(f"$C_{{{i}{j}}}$", x, 0.75 + 0.8 * i, height=0.4) for i in (1, 2, 3)]
        diagram.arrow(sources[-1], stages[0], "a sample", colour=GREEN)
        for start, end in pairwise(stages):
            diagram.arrow(start, end, "false alarms", colour=RED)
        diagram.text(f"cascade $C_{j}$", x, 3.6)
    for j, (start, end) in enumerate(pairwise(sources), start=1):
        diagram.arrow(start, end, f"missed by $C_{j}$", colour=GREEN)
    diagram.text("Across, bootstrap the positives: ever harder eyes", 5.1, 0.22, weight="bold")
    diagram.text(
        "Down, bootstrap\nthe negatives:\never harder\nnon-eyes", 0.85, 2.35, weight="bold"
    )
    for i in (1, 2, 3):
        diagram.text(f"stage {i}", 1.98, 0.75 + 0.8 * i)
    return diagram


def localisation_diagram() -> Diagram:
    """Draw the steps from a guess at one eye to its location (Niu et al., section 2.2)."""
    diagram = Diagram(
        2.0,
        "A rough guess gives a search region. Each of n cascades scans it, and turns the windows "
        "that it accepts into one vote. Fusion turns the votes into the eye's location.",
    )
    guess = diagram.box("a rough\nguess", 0.55, 1, 0.8, colour=GREEN)
    region = diagram.box("search\nregion", 1.75, 1, 0.8, colour=GREY)
    fusion = diagram.box("fusion", 6.6, 1, 0.8)
    diagram.arrow(guess, region)
    for index, y in (("1", 0.3), ("2", 0.9), ("n", 1.7)):
        cascade = diagram.box(f"cascade $C_{index}$", 3.2, y, height=0.4)
        vote = diagram.box(f"vote $L_{index}$", 5.2, y, 0.9, 0.4)
        diagram.arrow(region, (2.65, y))
        diagram.arrow(cascade, vote, f"$N_{index}$ windows")
        diagram.arrow((5.65, y), fusion)
    for x in (3.2, 5.2):
        diagram.text(r"$\vdots$", x, 1.3)
    diagram.arrow(fusion, diagram.box("the eye,\n$L$", 7.8, 1, 0.8, colour=PREDICTION))
    return diagram
