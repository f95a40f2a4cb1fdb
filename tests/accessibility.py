"""axe-core, which finds what stands in the way of a screen reader or a keyboard."""

from pathlib import Path

import pytest

AXE = Path(__file__).parents[1] / "build" / "node_modules" / "axe-core" / "axe.min.js"
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]


def barriers(page, within="html"):
    """Each breach of WCAG 2.1 AA in the elements that match `within`: its rule, and its HTML."""
    if not AXE.exists():
        pytest.fail("needs axe-core: run the tests with `make test-browser` or `make test-site`")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    return page.evaluate(
        """async ([within, runOnly]) => {
            const options = { runOnly, resultTypes: ["violations"], preload: false };
            const { violations } = await axe.run(within, options);
            return violations.flatMap(({ id, nodes }) => nodes.map((one) => `${id}: ${one.html}`));
        }""",
        [within, STANDARDS],
    )
