"""A workshop: exercises that build on each other, any of which can be borrowed."""

from collections.abc import Sequence

from eyelab.checks.rehearsal import Step
from eyelab.checks.solutions import Function, load_solutions


class Workshop:
    """Checks each step of a method, and lends the solution of any step that is not right yet.

    A step is checked on small cases, and then on the calls that the notebook makes of it, together
    with the student's other steps. A borrowed step calls those of the student's that are right.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = {step.name: step for step in steps}
        self.own: set[str] = set()  # the steps that the student has solved
        self._in_use = load_solutions(steps[0].lesson)
        self._solutions = {name: self._in_use[name] for name in self.steps}

    def step(self, function: Function) -> Function:
        """Print feedback on the step that `function` is named after.

        Returns `function` if it is right, and otherwise the solution, so that the notebook runs on.
        """
        name = getattr(function, "__name__", repr(function))
        if name not in self.steps:
            raise ValueError(f"no step is named {name}. The steps are {', '.join(self.steps)}")
        self.own.discard(name)
        self._in_use[name] = self._solutions[name]
        if function is not self._solutions[name]:
            others = {other: self._in_use[other] for other in self.own}
            try:
                verdict = self.steps[name].judge(function, others)
            except KeyboardInterrupt:  # the cell's assignment will not happen, so it is done here
                function.__globals__[name] = self._solutions[name]
                raise KeyboardInterrupt(f"{name} was not checked, so it is borrowed") from None
            verdict.report()
            if verdict.status == "passed":
                self.own.add(name)
                self._in_use[name] = function
                return function
        print(f"  Until it is right, {name} is borrowed from the solution, so you can go on.")
        return self._solutions[name]

    def score(self) -> None:
        """Print which steps are the student's own, and which are borrowed."""
        print(f"{len(self.own)} of the {len(self.steps)} steps are yours.")
        for name in self.steps:
            print(f"  {'✓ yours   ' if name in self.own else '· borrowed'}  {name}")
