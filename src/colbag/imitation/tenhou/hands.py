"""How far a hand is from complete, and which tiles bring it nearer.

A *need* packs both into one integer: the number of missing tiles (shanten + 1) above a bit set of
the useful kinds. Needs of separate suits add, and the better of two needs keeps both sets on a tie.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from colbag.imitation.tenhou.mjlog import FIRST_HONOUR, KINDS
from colbag.numeric import Ints, compiled

Counts = npt.NDArray[np.uint8]
as_int64: Callable[[Any], int] = cast(Any, np.int64)
"""In compiled code ``int`` would leave a count unsigned, and a constant a type of its own."""

KEEP_ALL = KINDS
"""The column of ``needs`` for the hand as it stands."""
_UNREACHABLE = 20 << KINDS
_USEFUL = (1 << KINDS) - 1
_SHAPES = 10  # 0 to 4 melds, without or with the pair: index 2 * melds + pair
# The needs of suits seen lately, each row led by its key. Compiled code cannot write
# to a global, so this is passed in as ``recent``.
RECENT_SUITS = np.zeros((65521, 1 + _SHAPES), np.int64)


def missing(need: Ints) -> Ints:
    """Count the missing tiles: 0 for a complete hand, 1 for a ready one."""
    return need >> KINDS


def useful(need: Ints) -> Counts:
    """Flag, along a new last axis, the kinds that would lessen what is missing."""
    as_bytes = need.astype("<i8")[..., None].view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=KINDS, bitorder="little")


@compiled
def _better(first: int, second: int) -> int:
    return first | second if first >> KINDS == second >> KINDS else min(first, second)


@compiled
def _both(first: int, second: int) -> int:
    return (first + (second & ~_USEFUL)) | (second & _USEFUL)


@compiled
def _solve_suit(counts: Counts, runs: bool) -> Ints:
    """Walk up the ranks, knowing the shape so far and the runs begun one and two ranks below."""
    best = np.full((3, 3, _SHAPES), _UNREACHABLE)
    best[0, 0, 0] = 0
    for rank in range(len(counts)):
        following = np.full_like(best, _UNREACHABLE)
        for newer, older, shape in np.ndindex(best.shape):
            if best[newer, older, shape] >= _UNREACHABLE:
                continue
            for begun in range(3 if runs and rank < 7 else 1):
                for alike, added in ((0, 0), (2, 1), (3, 2)):  # nothing, the pair, a triplet
                    wanted = newer + older + begun + alike
                    grown = shape + 2 * begun + added
                    if wanted <= 4 and grown < _SHAPES and not (alike == 2 and shape % 2):
                        short = wanted - as_int64(counts[rank])
                        need = short << KINDS | 1 << rank if short > 0 else 0
                        following[begun, newer, grown] = _better(
                            following[begun, newer, grown],
                            _both(int(best[newer, older, shape]), need),
                        )
        best = following
    closed: Ints = best[0, 0]  # no run is left open
    return closed


@compiled
def _suit_needs(hand: Counts, suit: int, recent: Ints, result: Ints) -> None:
    counts = hand[9 * suit : 9 * suit + 9]
    key = 1  # honours are seven digits long and suits nine, so their keys differ
    for count in counts:
        key = 5 * key + count
    row = recent[key % len(recent)]
    if row[0] != key:
        row[1:] = _solve_suit(counts, 9 * suit < FIRST_HONOUR)
        row[0] = key
    for shape in range(_SHAPES):
        need = row[1 + shape]
        result[shape] = (need & ~_USEFUL) | (need & _USEFUL) << 9 * suit


@compiled
def _joined(first: Ints, second: Ints, shape: int) -> int:
    best = _UNREACHABLE
    for part in range(shape + 1):
        if shape % 2 or not part % 2:
            best = _better(best, _both(first[part], second[shape - part]))
    return best


@compiled
def _irregular_need(hand: Counts) -> int:
    pairs = singles = single_set = absent_set = 0
    orphans = orphan_pair = orphan_set = 0
    for kind in range(KINDS):
        count = hand[kind]
        pairs += count >= 2
        singles += count == 1
        single_set |= as_int64(count == 1) << kind
        absent_set |= as_int64(count == 0) << kind
        if kind >= FIRST_HONOUR or kind % 9 % 8 == 0:
            orphans += count > 0
            orphan_pair |= count > 1
            orphan_set |= 1 << kind
    new_kinds = max(0, 7 - pairs - singles)
    seven_pairs = (7 - pairs + new_kinds) << KINDS | single_set | (absent_set if new_kinds else 0)
    thirteen_orphans = (14 - orphans - orphan_pair) << KINDS
    thirteen_orphans |= orphan_set & absent_set if orphan_pair else orphan_set
    return _better(seven_pairs, thirteen_orphans)


@compiled
def _all_but(suit: int, suits: Ints) -> Ints:
    two, three = np.empty((2, _SHAPES), np.int64)
    for shape in range(_SHAPES):
        two[shape] = _joined(suits[suit - 1], suits[suit - 2], shape)
        three[shape] = _joined(two, suits[suit - 3], shape)
    return three


@compiled
def _aims(hand: Counts, suit: Ints, other_suits: Ints, melds: int) -> tuple[int, int]:
    regular = _joined(suit, other_suits, 2 * melds + 1)
    return regular, _better(regular, _irregular_need(hand)) if melds == 4 else regular


@compiled
def _by_suit(hand: Counts, recent: Ints) -> Ints:
    suits = np.empty((4, _SHAPES), np.int64)
    for suit in range(4):
        _suit_needs(hand, suit, recent, suits[suit])
    return suits


@compiled
def need(hand: Counts, recent: Ints) -> int:
    """Return the need of a hand, given as the count of each kind."""
    suits = _by_suit(hand, recent)
    return _aims(hand, suits[0], _all_but(0, suits), as_int64(hand.sum()) // 3)[1]


@compiled
def needs(hands: Counts, recent: Ints) -> Ints:
    """Return each hand's needs after each discard and at ``KEEP_ALL``, shaped (hands, 2, 35).

    Row 0 aims at melds and a pair. Row 1 may also aim at seven pairs or thirteen orphans.
    """
    hands = hands.copy()
    result = np.full((len(hands), 2, KINDS + 1), _UNREACHABLE)
    lessened = np.empty(_SHAPES, np.int64)
    for row, hand in enumerate(hands):
        melds = as_int64(hand.sum()) // 3
        suits = _by_suit(hand, recent)
        for suit in range(4):
            others = _all_but(suit, suits)
            for kind in range(9 * suit, min(9 * suit + 9, KINDS)):
                if hand[kind]:
                    hand[kind] -= 1
                    _suit_needs(hand, suit, recent, lessened)
                    result[row, :, kind] = _aims(hand, lessened, others, melds)
                    hand[kind] += 1
        result[row, :, KEEP_ALL] = _aims(hand, suits[3], others, melds)
    return result
