"""Each level's effects given all else: their integral, draws of them, and their normal scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from veribayes.arrays import Array
from veribayes.reference.laplace.approximation import LONGEST_STEP
from veribayes.reference.laplace.lattice import Lattice, Node
from veribayes.regression import small_matrices as small
from veribayes.regression.design import blocks
from veribayes.regression.draws import Draws
from veribayes.regression.effects import Grouping, places_of
from veribayes.regression.lines import Lines, effect_matrix
from veribayes.regression.regression import Regression

MOST_COLUMNS = 2
"""That may vary by the levels. The nodes grow as a power of their number."""
_CELLS_AT_ONCE = 24_000  # rows × points that stay in the processor's cache
_MOST_STEPS, _SETTLED = 25, 0.05  # the rule needs the mode only roughly
_STEP_IN_UNITS = 0.8  # of the line, and at most one sd
_REACH, _REACH_IN_PRIOR_SDS = 25, 5
_FINER_FOR_DRAWS = 2


class Levels:
    """Of the design's term `index`. The `draws` that methods take hold only the other effects.

    Given `rows` and their `codes`, the levels are those sets of rows instead.
    """

    def __init__(
        self,
        regression: Regression,
        index: int,
        fineness: float = 1,
        rows: Array | slice = slice(None),
        codes: Array | None = None,
    ) -> None:
        design, term = regression.design, regression.design.effects[index]
        assert isinstance(term, Grouping)
        self.family, self.fineness = regression.family, fineness
        self.place = places_of(design.effects)[index]
        self.name = regression.prior.covariances[index].name
        self.values, self.codes = term.values[rows], term.codes[rows] if codes is None else codes
        self.response, self.weights = regression.observed(rows)
        others = [one for one in design.effects if one is not term]
        self.lines = replace(Lines.fitted(design, rows), effects=effect_matrix(others, rows))
        count = term.shape[0] if codes is None else codes.max() + 1
        entries = np.ones(len(self.codes)), (self.codes, np.arange(len(self.codes)))
        self.adding = sparse.csr_array(entries, (count, len(self.codes)))
        """Sums rows into levels."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of levels, and of each one's effects."""
        return self.adding.shape[0], self.values.shape[1]

    @property
    def seconds(self) -> float:
        """Roughly what `log_integrals` takes for one point."""
        nodes = (13 * self.fineness) ** self.values.shape[1]
        return float(1.5e-8 * (len(self.codes) + 2 * self.adding.shape[0]) * (nodes + 12))

    def without_own(self, draws: Draws) -> Draws:
        assert draws.effects is not None
        return replace(draws, effects=np.delete(draws.effects, self.place, axis=1))

    def log_integrals(self, draws: Draws) -> Iterator[tuple[Array, Array]]:
        """Positions among the draws, and the log density of each level's rows at them."""
        for positions, batch in self._batches(draws, self.fineness):
            yield positions, batch.log_integrals

    def draw(self, draws: Draws, uniforms: Array) -> Array:
        """From and to arrays that are (repeat, point, level, column)."""
        effects = np.empty_like(uniforms)
        for positions, batch in self._batches(draws, _FINER_FOR_DRAWS * self.fineness):
            for repeat, levels in enumerate(uniforms[:, positions]):
                effects[repeat, positions] = batch.effects(batch.lattice.quantiles(list(levels.T)))
        return effects

    def scores(self, draws: Draws, effects: Array) -> Array:
        """Independent standard normals, if the (point, level, column) `effects` are right."""
        scores = np.empty_like(effects)
        for positions, batch in self._batches(draws, _FINER_FOR_DRAWS * self.fineness):
            scores[positions] = np.transpose(batch.lattice.scores(batch.place(effects[positions])))
        return scores

    def _batches(self, draws: Draws, fineness: float) -> Iterator[tuple[Array, "_Batch"]]:
        """A batch has the nodes that its widest point needs, so like points go together."""
        order = np.argsort(np.linalg.norm(draws[self.name], axis=(1, 2)))
        for some in blocks(len(draws), max(_CELLS_AT_ONCE // max(len(self.codes), 1), 1)):
            with np.errstate(all="ignore"):
                yield order[some], _Batch(self, draws.take(order[some]), fineness)


class _Batch:
    """The effects are `root @ v` for standard normal v, and a node t lies at `mode + axes @ t`.

    Small matrices have an entry for each (level, point).
    """

    def __init__(self, levels: Levels, draws: Draws, fineness: float) -> None:
        self._levels, self._root = levels, draws[levels.name]
        self._own = {block.name: draws[block.name] for block in draws.prior.own_scales}
        self._line = draws.line(levels.lines)
        self._loadings = list((levels.values @ self._root).T)
        self._unit = levels.family.line_unit(self._own, levels.weights)
        self._mode, self._precision = self._climb()
        width = len(self._mode)
        axes = [small.solve_transposed(self._precision, list(unit)) for unit in np.eye(width)]
        moves = [self._along(axis) for axis in axes]
        counts = np.maximum(levels.adding.sum(axis=1), 1)[:, None]
        move = np.sqrt(levels.adding @ sum((one / self._unit) ** 2 for one in moves) / counts)
        widest = np.max([self._precision[at][at] for at in range(width)], axis=0)
        shortest = _REACH_IN_PRIOR_SDS / _REACH * widest
        self._step = np.minimum(np.fmax(_STEP_IN_UNITS / move, shortest), 1) / fineness
        self._axes = small.transposed([[self._step * one for one in axis] for axis in axes])
        self._moves = [one * self._step[levels.codes] for one in moves]
        self._line += self._along(self._mode)
        self.lattice = Lattice(self._height, width, int(_REACH * fineness))

    @property
    def log_integrals(self) -> Array:
        levels, width = self._levels, len(self._mode)
        constants = levels.family.log_constant(levels.response, self._own, levels.weights)
        volume = width * np.log(self._step / np.sqrt(2 * np.pi))
        volume -= small.log_determinant(np, self._precision)
        return np.asarray(self.lattice.log_sum + volume + levels.adding @ constants)

    def effects(self, place: list[Array]) -> Array:
        return np.asarray(np.transpose(self._standard(place)) @ self._root.mT)

    def place(self, effects: Array) -> list[Array]:
        standard = np.linalg.solve(self._root, effects.mT).transpose(1, 2, 0) - self._mode
        whitened = small.times(small.transposed(self._precision), list(standard))
        return [np.nan_to_num(one / self._step) for one in whitened]

    def _standard(self, place: Node | list[Array]) -> Array:
        return np.add(self._mode, small.times(self._axes, place))

    def _height(self, node: Node) -> Array:
        levels = self._levels
        line = sum(
            (at * move for at, move in zip(node, self._moves, strict=True) if at), self._line
        )
        density = levels.family.log_kernel(levels.response, line, self._own, levels.weights)
        return np.asarray(levels.adding @ density - (self._standard(node) ** 2).sum(axis=0) / 2)

    def _along(self, standard: small.Vector) -> Array:
        """What these values of v add to each row's line."""
        return np.asarray(
            small.times([self._loadings], [v[self._levels.codes] for v in standard])[0]
        )

    def _climb(self) -> tuple[small.Vector, small.Matrix]:
        """By reweighted least squares: the mode of v, and a root of its precision there."""
        levels, loadings, adding = self._levels, self._loadings, self._levels.adding
        at = levels.family.rough_line(levels.response, levels.weights)
        for _ in range(_MOST_STEPS):
            slope, curvature = levels.family.pull(levels.response, at, self._own, levels.weights)
            weighted = [curvature * one for one in loadings]
            pull = slope + curvature * (at - self._line)
            root = small.root_of_one_plus([[adding @ (a * b) for a in weighted] for b in loadings])
            signal = small.solve(root, [adding @ (pull * one) for one in loadings])
            mode = small.solve_transposed(root, signal)
            step = (self._line + self._along(mode) - at) / self._unit
            unsettled = adding @ (curvature * (step * self._unit) ** 2) > _SETTLED
            if not (unsettled.any() or (np.abs(step) > 1).any()):
                break
            at = at + self._unit * np.clip(step, -LONGEST_STEP, LONGEST_STEP)
        return mode, root
