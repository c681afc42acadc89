"""How the coefficients and effects move with the scales, fitted for the sampler to steer by."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from scipy import sparse

from veribayes.arrays import Array
from veribayes.posterior.guide import Table
from veribayes.reference.charts import NormalScores
from veribayes.reference.gaussian.conditional import Conditional
from veribayes.regression.system import System

_STRETCH = 1.4  # the table reaches further than the posterior does
_FEW_SCALES = 6


type Batches = Callable[[Array], Iterator[tuple[slice, Conditional]]]


def tabulate(batches: Batches, chart: NormalScores, correlation: Array, costly: bool) -> Table:
    """A costly model gets few points, and straight lines through them."""
    random, size = np.random.default_rng(0), len(correlation)
    scores = random.standard_normal((6 * (size + 1) if costly else 300 + 10 * size**2, size))
    free = chart.to_free(np.clip(_STRETCH * scores @ np.linalg.cholesky(correlation).T, -5, 5))
    middle = next(batches(chart.to_free(np.zeros((1, size)))))[1]
    elsewhere = next(batches(chart.to_free(np.sin(np.arange(1.0, size + 1) * 2.4)[None])))[1]
    system, basis = middle.system, _axes(middle, elsewhere)
    inverse = np.linalg.inv(basis)

    means, precisions = np.empty((2, len(free), system.size))
    noise = np.empty(len(free))
    with np.errstate(all="ignore"):
        for some, batch in batches(free):
            means[some] = batch.mean @ inverse.T
            precisions[some] = ((basis.T @ batch.precision_root) ** 2).sum(axis=2)
            noise[some] = (
                np.log(batch.sigma) - np.log(_level_weight(batch) / _level_weight(middle)) / 2
            )
    usable = np.isfinite(means).all(axis=1)
    free, means, precisions, noise = (part[usable] for part in (free, means, precisions, noise))
    # In a funnel this is the neck, from which the distance in sds stays bounded.
    centre = (means * precisions).sum(axis=0) / precisions.sum(axis=0)
    targets = np.column_stack([(means - centre) * precisions**0.5, -np.log(precisions) / 2, noise])
    slopes, offsets = (
        _hinges(system, free) if size and not costly else (np.zeros((1, size)), np.zeros(1))
    )
    weights = _regress(free, np.logaddexp(0, free @ slopes.T + offsets), targets)
    return Table(system, basis @ centre, basis, slopes, offsets, weights, *_levels(middle))


def _axes(middle: Conditional, elsewhere: Conditional) -> Array:
    """Axes that are independent at two points of the scales are nearly so at the others.

    As an sd falls to 0 its effects must too, and any part of them in another axis would then be
    many sds. So an axis moves the effects of one term at most, and the coefficients follow them.
    """
    system, root = middle.system, middle.precision_root[0]
    first, spaces, axes = system.first_coefficient, np.eye(system.size), []
    spaces[first:, :first] = -np.linalg.lstsq(root[first:].T, root[:first].T)[0]
    for place in [*system.dense_terms.values(), slice(first, None)]:
        space = spaces[:, place]
        whitened = space @ np.linalg.inv(np.linalg.qr(root.T @ space, mode="r"))
        turned = elsewhere.precision_root[0].T @ whitened
        axes.append(whitened @ np.linalg.eigh(turned.T @ turned)[1])
    return np.hstack(axes)


def _hinges(system: System, free: Array) -> tuple[Array, Array]:
    """A precision is a sum of powers of the sds, so its log bends like a softplus of their logs."""
    others = system.prior.other_parameters
    axes = np.diag(
        [1 / free[:, i].std() / 3 if one.role == "spread" else 1 for i, one in enumerate(others)]
    )
    sds = [axis for axis, one in zip(axes, others, strict=True) if one.support == "positive"]
    directions = 2 * np.array([*axes, *(one - other for one, other in combinations(sds, 2))])
    levels = [0.02, 0.2, 0.5, 0.8, 0.98] if len(others) <= _FEW_SCALES else [0.1, 0.7]
    knots = np.quantile(free @ directions.T, levels, axis=0)
    return np.tile(directions, (len(levels), 1)), -knots.ravel()


def _regress(free: Array, bends: Array, targets: Array) -> Array:
    """For each target, the weights of [1, free, bends]. Bends that add little get little."""
    features = np.hstack([free, bends])
    centre, sizes = features.mean(axis=0), features.std(axis=0) + 1e-12
    penalty = np.diag(np.repeat([1e-6, 1e-2], [free.shape[1], bends.shape[1]])) * len(free) ** 0.5
    rows = np.vstack([(features - centre) / sizes, penalty])
    centred = np.pad(targets - targets.mean(axis=0), ((0, len(penalty)), (0, 0)))
    slopes = np.linalg.lstsq(rows, centred)[0] / sizes[:, None]
    return np.column_stack([targets.mean(axis=0) - centre @ slopes, slopes.T])


def _level_weight(at: Conditional) -> Array:
    """How much the rows say of the blocked effects, as the noise's shape has it."""
    return np.asarray((at.sums.own**2).sum(axis=(0, 1, 3)) + (not at.system.width))


def _levels(at: Conditional) -> tuple[Array, Array, sparse.coo_array]:
    """The blocked columns' cross products with themselves, with y, and with the dense columns."""
    system, own, shared = at.system, at.sums.own[:, :, 0], at.sums.shared
    if not system.width:
        return own, np.zeros(0), sparse.coo_array((0, system.size))
    shared = shared if sparse.issparse(shared) else shared.reshape(-1, system.size + 1)
    turn = sparse.block_array([[sparse.diags_array(entry) for entry in row] for row in own]).T
    products = sparse.csr_array(turn @ shared)
    signal = products[:, [-1]].toarray().ravel()
    return np.einsum("raj,rbj->abj", own, own), signal, products[:, :-1].tocoo()
