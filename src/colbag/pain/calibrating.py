"""Learn a robot's normal loads from samples that are mostly free of contact."""

import logging
from collections.abc import Iterable
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Bools, Floats
from colbag.pain import doubt, fitting, screening
from colbag.pain import load_model as lm
from colbag.pain import motion as m
from colbag.pain.calibration import MAX_JOINTS, Calibration, JointCalibration, with_limbs
from colbag.pain.recording import Recording
from colbag.robots import rigid_body as rb
from colbag.robots.anatomy import Anatomy

MIN_SAMPLES = 200
MIN_SECONDS = 1.0
_MAX_KEPT_CELLS = 400_000  # samples x joints; a longer log is thinned out evenly
_PIECE = 500  # samples that stay together when thinning
_MOST_SPOILED = 0.45  # share of the samples
_ROUNDS = 6  # of fitting and leaving out
_IMPOSSIBLE_EFFORT = 1.5  # times the full one
_NOISE_BAND = 3.0  # standard deviations of a sample's noise
_TOUCH_SIGMAS = 5.0
_TOUCH_HEADROOM = 1.3  # over the largest residuals seen, for noise with heavy tails

_BURST = 0.3  # s
_OVER_PEAKS = 1.5
_MOTION_HEADROOM = 1.3  # real work is rougher than a calibration
_RATTLE_HEADROOM = 4.0
_FRICTION_DOUBT = 0.5  # share of the static friction
_PATTERN_HEADROOM = 1.5
_SHRINKAGE = 0.02  # of the covariance, which the legs' closed chain makes singular
_PARKED_REPEAT = 0.2  # s
_DOUBT_ROWS = 6000

_log = logging.getLogger(__name__)


class _Fitted(NamedTuple):
    model: lm.LoadModel
    explained: fitting.Explained
    band_terms: Floats
    estimate: Floats
    """The external torques, filtered as the detector does."""
    noise_terms: Floats
    """What each cause of doubt adds to the standard deviation of ``estimate``."""

    def doubt(self, terms: Floats) -> Floats:
        return np.asarray(np.einsum("kcj,cj->kj", self.explained.causes, terms))


def calibrate(
    recordings: Iterable[Recording], anatomy: Anatomy | None = None, robot: str = ""
) -> Calibration:
    """Fit a calibration. Touches, glitches, and the samples around gaps are left out."""
    recording = _gather(recordings)
    period = _period(recording)
    recording, glitches = screening.without_glitches(recording)
    _check_efforts(recording, anatomy)
    names, effort = recording.joints, recording.effort
    has_position = np.asarray(np.isfinite(recording.position).all(axis=0))
    has_speed: Bools = has_position | np.isfinite(recording.velocity).all(axis=0)
    position, speed = np.nan_to_num(recording.position), np.nan_to_num(recording.velocity)
    extent = np.where(has_position, np.ptp(position, 0), np.abs(speed).max(0))
    moved = extent > fitting.STILL_RANGE
    if not moved.any():
        _log.warning("The robot did not move, so this calibration holds for that pose only.")

    samples = fitting.prepare(recording, period, m.lag(period) * moved.any())
    usable = screening.on_time(samples, settle=bool(moved.any()))
    changes = np.diff(effort, axis=0)
    resolution = np.where(changes != 0, np.abs(changes), np.inf).min(axis=0)
    tree, kept = _tree(anatomy, names, bool(has_position.all())), usable
    suspects = usable
    for _ in range(_ROUNDS):
        _require_enough(usable, kept, glitches)
        fitted = _fit(samples, kept, tree, moved, bool(anatomy and anatomy.floating), resolution)
        noise = fitted.doubt(fitted.noise_terms)
        # A refit may clear a suspect, but names no new one: it knows less of what it left out.
        suspects = suspects & screening.touched(fitted.estimate, noise, effort, kept, moved, period)
        clean = usable & ~suspects
        settled, kept = np.count_nonzero(clean != kept) <= 0.002 * len(kept), clean
        if settled:
            break
    _require_enough(usable, kept, glitches)
    if (left_out := np.count_nonzero(usable & ~kept) * period) > 0.5:
        _log.warning("%.1f s in which something touched the robot are left out.", left_out)

    touch_terms = _touch_terms(fitted, kept, moved, resolution, period)
    levels = fitted.doubt(touch_terms)[kept]
    touch = np.maximum(np.quantile(levels, 0.02, axis=0), 2 * resolution)
    band = np.maximum(np.quantile(fitted.doubt(fitted.band_terms)[kept], 0.02, axis=0), resolution)
    whitening = _whitening(fitted.estimate[kept] * touch / np.maximum(levels, touch), touch)
    untouched = fitted.estimate * kept[:, None]
    rattles = fitting.evidence(
        untouched, np.maximum(fitted.doubt(touch_terms), touch), samples.step
    )
    rattle = _RATTLE_HEADROOM * np.quantile(rattles, 0.998, axis=0)
    if anatomy:  # a loaded joint seldom crosses its backlash, but then rattles as its like do
        full = anatomy.joints.max_effort[[anatomy.joints.names.index(name) for name in names]]
        rattle = np.maximum(rattle, [np.median(rattle[full == size]) for size in full])
    rattle *= moved
    # A touch only takes its own samples out of eq. 2.
    load = np.abs(effort[kept | ~usable])
    fastest = np.abs(samples.motion[kept, m.VELOCITY]).max(axis=0)

    def known(value: float, is_known: object = True) -> float | None:
        return float(value) if is_known and np.isfinite(value) else None

    joints = []
    for j, name in enumerate(names):
        index = anatomy.joints.names.index(name) if anatomy else 0
        repeats = np.diff(np.flatnonzero(changes[:, j]), prepend=-1, append=len(changes))
        joints.append(
            JointCalibration(
                name=name,
                mean=float(load[:, j].mean()),
                deviation=max(float(load[:, j].std()), 1e-12),
                touch=float(touch[j]),
                noise_band=float(band[j]),
                longest_repeat=float(repeats.max() * period),
                lowest=known(position[:, j].min(), has_position[j]),
                highest=known(position[:, j].max(), has_position[j]),
                fastest=known(fastest[j], has_speed[j]),
                max_effort=known(anatomy.joints.max_effort[index]) if anatomy else None,
                max_temperature=known(anatomy.joints.max_temperature[index]) if anatomy else None,
                gripper=bool(anatomy and index in anatomy.grippers),
                peak=float(load[:, j].max()),
                rattle=float(rattle[j]),
            )
        )
    model = fitted.model
    arrays = (whitening, model.own, model.pose, *model.tree, touch_terms, fitted.band_terms)
    calibration = Calibration(robot, period, joints, *(array.tolist() for array in arrays))
    return with_limbs(calibration, anatomy) if anatomy and tree else calibration


def calibrate_from_work(
    recordings: Iterable[Recording], anatomy: Anatomy | None = None, robot: str = ""
) -> Calibration:
    """Under a trembling hand no effort repeats, which must not make a parked arm's seem frozen."""
    calibration = calibrate(recordings, anatomy, robot)
    for joint in calibration.joints:
        joint.longest_repeat = max(joint.longest_repeat, _PARKED_REPEAT)
    return calibration


def _period(recording: Recording) -> float:
    steps = np.diff(recording.time)
    period = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    if len(recording.time) * period < MIN_SECONDS:
        raise ColbagError(
            f"too little data: {len(recording.time) * period:.2g} s, "
            f"and calibration needs {MIN_SECONDS:g} s"
        )
    return period


def _check_efforts(recording: Recording, anatomy: Anatomy | None) -> None:
    names = np.array(recording.joints)
    if len(flat := names[np.ptp(recording.effort, 0) == 0]):
        raise ColbagError(
            f"the effort of {', '.join(flat)} never varies, so no threshold can be found; "
            "check that the driver reports it"
        )
    full = (
        dict(zip(anatomy.joints.names, anatomy.joints.max_effort, strict=True)) if anatomy else {}
    )
    for name, most in zip(names, np.quantile(np.abs(recording.effort), 0.99, axis=0), strict=True):
        if most > _IMPOSSIBLE_EFFORT * full.get(name, np.inf):
            raise ColbagError(
                f"the effort of {name} reaches {most:.3g}, and its servo gives {full[name]:.3g}; "
                "with a URDF, effort must be in N·m"
            )


def _require_enough(usable: Bools, kept: Bools, glitches: int) -> None:
    total = len(usable) + glitches
    late, touched = int((~usable).sum()), int((usable & ~kept).sum())
    causes = {
        "were late or near a gap; calibrate on a quieter computer": late,
        "show something touching the robot; let it move untouched": touched,
        "have impossible efforts; check the cables and the driver": glitches,
    }
    if sum(causes.values()) > _MOST_SPOILED * total or np.count_nonzero(kept) < MIN_SAMPLES / 2:
        cause = max(causes, key=lambda words: causes[words])
        raise ColbagError(f"{causes[cause] / total:.0%} of the samples {cause}")


def _fit(
    samples: fitting.Samples,
    kept: Bools,
    tree: rb.Tree | None,
    moved: Bools,
    upright: bool,
    resolution: Floats,
) -> _Fitted:
    model = fitting.fit(samples, kept, tree, moved, upright)
    explained = fitting.explain(model, samples)
    causes, step, period = explained.causes, samples.step, samples.period
    averaged = fitting.smoothed(
        explained.external, step, period, np.full(kept.shape + moved.shape, np.inf)
    )
    jitter = _noise_terms(explained.external - averaged, causes, kept, moved, resolution / 3)
    band = np.einsum("kcj,cj->kj", causes, _NOISE_BAND * jitter)
    estimate = fitting.smoothed(explained.external, step, period, band)
    noise = _noise_terms(estimate, causes, kept, moved, resolution / 3)
    return _Fitted(model, explained, _NOISE_BAND * jitter, estimate, noise)


def _touch_terms(
    fitted: _Fitted, kept: Bools, moved: Bools, resolution: Floats, period: float
) -> Floats:
    """Gears rattle in bursts, so the touch level follows the error's peaks and not its mean."""
    from scipy.ndimage import maximum_filter1d

    error, terms = np.abs(fitted.estimate) * kept[:, None], fitted.noise_terms * _TOUCH_SIGMAS
    if moved.any():
        peaks = maximum_filter1d(error, round(_BURST / period) | 1, axis=0)
        terms = _noise_terms(peaks, fitted.explained.causes, kept, moved, resolution / 3)
        terms[doubt.ALWAYS + 1 :] *= _MOTION_HEADROOM
        terms *= _OVER_PEAKS
        own = fitted.model.own
        dry, per_load = own[m.DRY] + own[m.HELD], own[m.HELD_UNDER_LOAD] + own[m.SLOW_UNDER_LOAD]
        terms[doubt.ALWAYS] = np.maximum(terms[doubt.ALWAYS], _FRICTION_DOUBT * dry)
        terms[doubt.LOAD] = np.maximum(terms[doubt.LOAD], per_load.clip(0) + 0.05)
    worst = np.quantile((error / fitted.doubt(terms))[kept], 0.999, axis=0)
    return np.asarray(terms * np.maximum(_TOUCH_HEADROOM * worst, 1.0))


def _noise_terms(error: Floats, causes: Floats, kept: Bools, moved: Bools, least: Floats) -> Floats:
    """Return weights that make the causes of doubt add up to the error's standard deviation."""
    from scipy.optimize import nnls  # a third of a second, which only calibration needs

    rows = np.flatnonzero(kept)
    rows = rows[:: len(rows) // _DOUBT_ROWS + 1]
    terms = np.zeros(causes.shape[1:])
    for j in range(len(moved)):
        size = np.abs(error[rows, j]) * np.sqrt(np.pi / 2)  # as a normal one's mean is
        columns = causes[rows, : doubt.CAUSES if moved.any() else 1, j]
        # Rest is a small part of any recording, so take no more than its word for how quiet it is.
        floor = max(least[j], np.median(size) / 4)
        expected = np.full(len(rows), max(np.median(size), floor))
        for _ in range(5):  # each row weighs as a ratio, and touches weigh little
            bounded = np.minimum(size, 4 * expected)
            weights = nnls(columns / expected[:, None], (bounded - floor) / expected)[0]
            weights[doubt.ALWAYS] += floor
            expected = columns @ weights
        terms[: len(weights), j] = weights
    return terms


def _whitening(estimate: Floats, touch: Floats) -> Floats:
    """Joints err together, so a light touch shows in their pattern before it does in any one."""
    covariance = estimate.T @ estimate / len(estimate)
    covariance += _SHRINKAGE * np.diag((touch / _TOUCH_SIGMAS) ** 2)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    distance = np.linalg.norm(estimate @ whitening.T, axis=1)  # Mahalanobis
    return whitening / float(max(_PATTERN_HEADROOM * np.quantile(distance, 0.999), _TOUCH_SIGMAS))


def _tree(anatomy: Anatomy | None, names: tuple[str, ...], positions: bool) -> rb.Tree | None:
    if anatomy is None:
        return None
    if unknown := [name for name in names if name not in anatomy.joints.names]:
        raise ColbagError(
            f"the URDF has no joint {', '.join(unknown)}; it has {', '.join(anatomy.joints.names)}"
        )
    if not positions:
        raise ColbagError("a URDF can explain torque only if every joint's position is recorded")
    if not any(link.mass for link in anatomy.model.links.values()):
        return None
    return rb.build_tree(anatomy.model, names, anatomy.feet)[0]


def _gather(recordings: Iterable[Recording]) -> Recording:
    """Return a bounded share of the whole samples."""
    names: tuple[str, ...] = ()
    arrays = [field.name for field in fields(Recording)][1:]
    pieces: list[list[Floats]] = []
    stride, seen, count = 1, 0, 0
    measured = np.zeros(1, bool)
    for block in recordings:
        names = names or block.joints
        if sorted(block.joints) != sorted(names):
            differing = ", ".join(sorted(set(block.joints) ^ set(names)))
            raise ColbagError(f"the logs do not have the same joints: {differing}")
        if len(names) > MAX_JOINTS:
            raise ColbagError(f"{len(names)} joints are more than the limit of {MAX_JOINTS}")
        order = [block.joints.index(name) for name in names]
        columns = [block.time, *(getattr(block, name)[:, order] for name in arrays[1:])]
        load = np.abs(block.effort[:, order])
        measured = measured | np.isfinite(load).any(axis=0)
        whole = np.isfinite(load).all(axis=1) & np.isfinite(block.time)
        for present in (np.isfinite(block.position), np.isfinite(block.velocity)):
            whole &= present[:, present.any(axis=0)].all(axis=1)
        rows = np.flatnonzero(whole)
        count += len(rows)
        for start in range(0, len(rows), _PIECE):
            if seen % stride == 0:
                pieces.append([column[rows[start : start + _PIECE]] for column in columns])
                if sum(len(piece[0]) for piece in pieces) * len(names) > _MAX_KEPT_CELLS:
                    pieces, stride = pieces[::2], 2 * stride
            seen += 1
    if names and not measured.all():
        silent = ", ".join(np.array(names)[~measured])
        raise ColbagError(f"the effort of {silent} is missing or NaN in every sample")
    if count < MIN_SAMPLES:
        raise ColbagError(
            f"too little data: {count} whole samples, and calibration needs {MIN_SAMPLES}"
        )
    kept = (np.ascontiguousarray(np.concatenate(column)) for column in zip(*pieces, strict=True))
    return Recording(names, *kept)
