"""Run the manual's Python examples as they stand."""

import re
from pathlib import Path


def blocks_of(page, language):
    """Return all of a page's code blocks in one language, joined."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def run_examples(page):
    """Return the names that a page's examples define."""
    names = {}
    exec(compile(blocks_of(page, "python"), page, "exec"), names)
    return names
