"""An agent as a document, for a file or a topic."""

import zlib
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from msgspec import Meta

from colbag import settings, storage
from colbag.errors import ColbagError
from colbag.method import Method
from colbag.numeric import Floats
from colbag.teaching import kernels
from colbag.teaching.default_learner import DefaultLearner
from colbag.teaching.learner import KernelLearner, Shape
from colbag.teaching.paper_learner import PaperLearner
from colbag.teaching.spaces import BoxActions, DiscreteActions, Spaces

MIN_BUDGET, MAX_BUDGET = 2, 5000
MAX_TABLE_SIZE = 2**22  # numbers in its largest table, so that any agent fits a file
MAX_MEMBERS = 64
LEARNERS: dict[Method, Any] = {"default": DefaultLearner, "paper": PaperLearner}

_MAX_STORED_VALUE = 1e100


class Member(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One learner. Its arrays are little-endian doubles, and tables keep only used columns.

    ``extras`` are a method's further arrays, compressed. Without them, the features are the inputs.
    """

    method: Method
    budget: int
    settings: dict[str, float | int]
    share: Annotated[float, Meta(gt=0, le=1)]
    actor: bytes
    critic: bytes
    scales: bytes
    totals: bytes
    extras: dict[str, bytes] = {}


class Model(storage.Document):
    """All that an agent knows. It has several members only if eq. 12 integrated them."""

    FORMAT: ClassVar[str] = "colbag agent"
    MAX_BYTES: ClassVar[int] = storage.MAX_STORED_BYTES

    spaces: Spaces
    seed: Annotated[int, Meta(ge=0)]
    draws: Annotated[int, Meta(ge=0)]
    members: Annotated[list[Member], Meta(min_length=1, max_length=MAX_MEMBERS)]


def new_learner(
    method: Method,
    inputs: int,
    actions: DiscreteActions | BoxActions,
    budget: int,
    values: Mapping[str, float],
    seed: int,
    source: object,
    condense: bool = True,
) -> KernelLearner:
    """Make a learner that knows nothing, with some of its settings given by ``values``."""
    if method not in LEARNERS:
        raise ColbagError(f"{source}: the method is {' or '.join(LEARNERS)}, not {method!r}")
    if not (isinstance(budget, int | np.integer) and MIN_BUDGET <= budget <= MAX_BUDGET):
        raise ColbagError(
            f"{source}: the budget is from {MIN_BUDGET} to {MAX_BUDGET} kernels, not {budget!r}"
        )
    kind = LEARNERS[method]
    chosen = settings.validate(values, kind.SETTINGS, source)
    size = min(inputs, kind.MOST_FEATURES) if condense else inputs
    rows = size * (size + actions.size) if method == "default" else 10 * size
    if budget > (most := MAX_TABLE_SIZE // rows):
        raise ColbagError(f"{source}: spaces this large allow a budget of at most {most}")
    shape = Shape(inputs, size, actions.size, actions.discrete, int(budget))
    learner: KernelLearner = kind(shape, chosen, seed)
    return learner


def method_of(learner: KernelLearner) -> Method:
    return next(name for name, kind in LEARNERS.items() if isinstance(learner, kind))


def pack(learner: KernelLearner, share: float) -> Member:
    actor, critic = (table[:, : kernels.count(table)] for table in (learner.actor, learner.critic))
    return Member(
        method_of(learner),
        learner.actor.shape[1],
        msgspec.structs.asdict(learner.settings),
        share,
        actor=_as_bytes(actor),
        critic=_as_bytes(critic),
        scales=_as_bytes(learner.scales),
        totals=_as_bytes(learner.totals),
        extras={name: zlib.compress(_as_bytes(one), 1) for name, one in learner.extras().items()},
    )


def _as_bytes(array: Floats) -> bytes:
    return array.astype("<f8").tobytes()


def unpack(
    member: Member, inputs: int, actions: DiscreteActions | BoxActions, seed: int, source: object
) -> KernelLearner:
    """Rebuild a learner, checking all that the compiled code relies on."""
    method, budget = member.method, member.budget
    # Agents of release 0.1 have a feature for each input, however many there are.
    condensed = len(member.scales) != kernels.new_scales(inputs).nbytes
    learner = new_learner(method, inputs, actions, budget, member.settings, seed, source, condensed)
    for name in ("actor", "critic", "scales", "totals"):
        if not _fill(getattr(learner, name), getattr(member, name), name in ("actor", "critic")):
            raise ColbagError(f"{source}: the agent's {name} data is damaged")
    unsigned = np.append(np.delete(learner.totals, slice(1, 2)), learner.scales[kernels.VARIANCE :])
    if unsigned.min() < 0 or learner.totals[0] > 2**53:
        raise ColbagError(f"{source}: the agent's statistics are damaged")
    for name in learner.extras() if member.extras else ():
        array = learner.extras()[name]  # its size may follow from those before it
        if not _fill(array.reshape(1, -1), _inflate(member.extras.get(name), array.nbytes), False):
            raise ColbagError(f"{source}: the agent's {name} data is damaged")
    if not learner.resume(bool(member.extras)):
        raise ColbagError(f"{source}: the agent's features, journal or practice are damaged")
    return learner


def _inflate(data: bytes | None, size: int) -> bytes:
    """Return at most one byte more than ``size``, and just one if there is nothing to inflate."""
    try:
        return zlib.decompressobj().decompress(data or b"damaged", size + 1)
    except zlib.error:
        return b"?"


def _fill(array: Floats, data: bytes, is_table: bool) -> bool:
    rows = len(array)
    if len(data) % (8 * rows) or len(data) > array.nbytes:
        return False
    stored = np.frombuffer(data, "<f8").reshape(rows, len(data) // (8 * rows))
    if not np.all(np.abs(stored) <= _MAX_STORED_VALUE):
        return False
    if is_table:
        array[:, : stored.shape[1]] = stored
        return bool(np.all(stored[kernels.WEIGHT] > 0) and np.all(stored[kernels.GAP] >= 0))
    if stored.size != array.size:
        return False
    array[...] = stored.reshape(array.shape)
    return True
