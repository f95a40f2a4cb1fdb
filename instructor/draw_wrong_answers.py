"""Draw the guide's pictures of typical wrong answers, from the mistakes in the sources."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eyelab.checks.challenge import Challenge
from eyelab.course.sources import Question, read_assignments
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed
from eyelab.plots.pictures import draw_boxes, draw_points, draw_truth, show_image, show_map
from eyelab.plots.style import use_style

FOLDER = Path(__file__).resolve().parent
QUESTIONS = {
    name: question
    for assignment in read_assignments(FOLDER.parent)
    for name, question in assignment.questions.items()
}
Function = Callable[..., Any]


def domes(axes: Axes, dome_map: Function, _model: Function) -> None:
    boxes = np.array([[2.0, 3, 10, 8], [8, 4, 16, 9]])
    show_map(axes, dome_map(boxes, (18, 18))[:13])
    draw_truth(axes, boxes)


def gradients(axes: Axes, tied_backward: Function, model: Function) -> None:
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=shape) for shape in [(8, 5), 5, (6, 8), (6, 8), (6, 5)]]
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    axes.plot(model(*inputs)[0].ravel(), tied_backward(*inputs)[0].ravel(), ".")
    axes.set(xlabel="true gradient for W", ylabel="the answer's", xlim=(-15, 15), ylim=(-15, 15))


def boxes(axes: Axes, moment_boxes: Function, model: Function) -> None:
    label_map = np.zeros((12, 20))
    label_map[2:5, 1:5], label_map[7:10, 14:18], label_map[10, 7:12] = 1, 1, 0.3
    label_map[1, 1:5] = label_map[5:7, 14:18] = 0.25
    show_map(axes, label_map)
    draw_truth(axes, model(label_map, 0.2))
    draw_boxes(axes, moment_boxes(label_map, 0.2))


def weights(axes: Axes, capped_weights: Function, model: Function) -> None:
    scores = np.linspace(-3, 4, 30)
    inputs = np.repeat([1, -1], [30, 5]), np.append(scores, np.zeros(5))
    axes.plot(scores, model(*inputs)[:30], "--", color="grey")
    axes.plot(scores, capped_weights(*inputs)[:30])
    axes.set(xlabel="an eye's score F", ylabel="its weight", ylim=(0, 0.06))


def fusions(axes: Axes, medoid_fusion: Function, model: Function) -> None:
    places = [(1.0, 7.0), (8.0, 2.0), None, None, None, (9.5, 4.0), (7.5, 3.5)]
    votes = [(place, int(place is not None)) for place in places]
    draw_points(axes, "guess", [place for place in places if place])
    draw_points(axes, "truth", model(votes))
    draw_points(axes, "found", medoid_fusion(votes))
    axes.set(xlabel="x", ylabel="y", xlim=(0, 11), ylim=(8, 0), aspect=1)


def eyes(axes: Axes, fit_locator: Function, _model: Function) -> None:
    challenge = Challenge(20, 10, 6)
    images, truth = challenge.thumbnails("validation", 8, seed=3)
    shown = np.abs(truth - truth.mean(axis=0)).sum(axis=(1, 2)).argmax()
    show_image(axes, images[shown])
    draw_points(axes, "truth", truth[shown])
    draw_points(axes, "found", challenge.trained(fit_locator)(images)[shown])


# For each picture: the question, and a title for each of its mistakes that is shown.
PICTURES = {
    domes: ("dome_map", {0: "x and y swapped", 1: "Off by half a pixel", 2: "A lost factor of 2"}),
    gradients: (
        "tied_backward",
        {0: "One path only", 1: "Penalty skips f", 2: "Sigmoid's derivative"},
    ),
    boxes: ("moment_boxes", {0: "Off by half a pixel", 1: "Longest runs", 2: "y from all columns"}),
    weights: ("capped_weights", {0: "A lost minus sign", 2: "Classes scaled together"}),
    fusions: ("medoid_fusion", {1: "Strays kept", 2: "First vote trusted"}),
    eyes: ("fit_locator", {0: "x and y swapped", 1: "A linear map"}),
}


def picture(draw: Function, question: Question, titles: dict[int, str]) -> Plot:
    codes = {"Right": question.solution}
    codes |= {title: question.mistakes[number].code for number, title in titles.items()}
    plot = Plot([list(codes)], 2.1)
    for title, code in codes.items():
        draw(plot.axes[title], question.function(code), question.function(question.solution))
        plot.axes[title].set_title(title)
    plot.description = f"The result of each answer: {listed(codes)}."
    return plot


if __name__ == "__main__":
    use_style()
    for draw, (name, titles) in PICTURES.items():
        plot = picture(draw, QUESTIONS[name], titles)
        (FOLDER / "pictures" / f"{name}.png").write_bytes(plot.png())
