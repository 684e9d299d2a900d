"""Find things on the page as a person does: by their look."""

import io
import re

import numpy as np
from PIL import Image

FALSE_ALARM = re.compile("fault|stopped|lost|safe state", re.IGNORECASE)
"""Matches the words that a healthy robot's page must never show."""
RECORD = """() => {
  window.seen = new Set();
  const note = () => seen.add(headline.textContent).add(who.textContent);
  note();
  new MutationObserver(note).observe(document.body, {subtree: true, childList: true});
}"""


def _spots(page, top, bottom, has_colour):
    """Return the page's x and y of such pixels, between two shares of the scene's height."""
    box = page.locator("#scene").bounding_box()
    picture = np.array(Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB"), int)
    first, last = (round(share * len(picture)) for share in (top, bottom))
    rows, columns = np.nonzero(has_colour(*np.moveaxis(picture[first:last], 2, 0)))
    return np.column_stack([box["x"] + columns, box["y"] + first + rows])


def find_hand(page, side):
    """Return where the humanoid's left or right hand hangs, once it is drawn. It faces us."""
    spots = _spots(page, 0.5, 0.7, lambda red, _, blue: (blue > 170) & (blue > red + 70))
    outward = spots[:, 0] * (1 if side == "left" else -1)
    return len(spots) and tuple(spots[outward > outward.max() - 10].mean(axis=0))


def find_target(page):
    """Return the middle of the green ball, once it is drawn."""
    spots = _spots(page, 0.1, 0.55, lambda red, green, blue: green > np.maximum(red, blue) + 15)
    return len(spots) and tuple(spots.mean(axis=0))
