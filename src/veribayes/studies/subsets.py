"""Every subset of a formula's terms in which an interaction keeps its parts, and how each fits."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.linalg import solve_triangular

from veribayes.arrays import Array
from veribayes.errors import InputError
from veribayes.regression.design import blocks
from veribayes.regression.encoder import Encoder
from veribayes.regression.formula.terms import INTERCEPT, Term
from veribayes.regression.reduction import Reduction
from veribayes.regression.regression import Regression

_MODELS_AT_ONCE = 16_384


class Subsets:
    """A model is an integer, whose bit i says whether it holds `terms[i]`.

    A term's columns depend on its company: `a:b` alone has a column for every cell, and beside `a`
    it has fewer. So terms are cut into pieces, whose columns do not. The pieces of `a:b` are `a`,
    `b` and the pure interaction, and a model's columns are those of all its terms' pieces.
    """

    def __init__(self, regression: Regression) -> None:
        self._regression, self._coding = regression, regression.design.right.coding
        self.terms = [term for term in self._coding.terms if term.factors]
        self.parts = [self._bits([one.key < term.key for one in self.terms]) for term in self.terms]
        self.wholes = [self._bits([one.key > own.key for one in self.terms]) for own in self.terms]

    @cached_property
    def models(self) -> Array:
        models = np.arange(2 ** len(self.terms))
        for index, parts in enumerate(self.parts):
            models = models[(models >> index & 1 == 0) | (models & parts == parts)]
        return models

    def names(self, models: Array) -> Array:
        """Each model's right side. Joining two halves from tables is quick for a million."""
        middle = len(self.terms) // 2
        first, second = _sums(self.terms[:middle]), _sums(self.terms[middle:])
        pairs = zip(first[models % 2**middle], second[models >> middle], strict=True)
        return np.array([(a + b)[3:] or "1" for a, b in pairs], dtype=object)

    @property
    def operations(self) -> float:
        """Roughly what `fits` costs: a QR of the columns that remain, at each fork."""
        widths = np.array([len(piece.columns) for piece in self._pieces], dtype=float)
        forks = np.minimum(2.0 ** np.arange(len(widths)), len(self.models))
        return float(forks @ (widths[::-1].cumsum()[::-1] + 1) ** 3)

    def fits(self) -> tuple[Array, Array]:
        """Each model's number of slopes, and its 1 - R²."""
        widths = [len(piece.columns) for piece in self._pieces]
        held = np.zeros((len(widths), len(self.models)), dtype=bool)
        for row, piece in zip(held, self._pieces, strict=True):
            row[:] = self.models & piece.owners
        order = [column for piece in self._pieces for column in piece.columns]
        # Without the intercept's row and column, the triangle is that of the centred columns.
        centred = np.linalg.qr(self.triangle[1:, [*order, -1]], mode="r")
        alike = np.lexsort(np.packbits(held, axis=0)[::-1])
        squares = np.empty(len(self.models))
        for some in blocks(len(alike), _MODELS_AT_ONCE):
            squares[alike[some]] = _residual_squares(centred, widths, held[:, alike[some]])
        slopes = sum(width * row for width, row in zip(widths, held, strict=True))
        return np.asarray(slopes), squares / (centred[:, -1] ** 2).sum()

    def columns(self, model: int) -> list[int]:
        """A model's columns of `triangle`, the intercept first."""
        return [0, *(c for piece in self._pieces if model & piece.owners for c in piece.columns)]

    @cached_property
    def triangle(self) -> Array:
        """The reduction of the pieces' columns and the response."""
        if self._recoded is None:
            return self._regression.reduction.triangle
        return Reduction.of(replace(self._regression.design, columns=self._recoded[1])).triangle

    @cached_property
    def to_design(self) -> Array:
        """The matrix that turns coefficients of the pieces into those of the whole formula."""
        design = self._regression.design
        count = len(design.terms)
        if self._recoded is None:
            return np.eye(count)
        both = Reduction.of(replace(design, columns=design.columns + self._recoded[1])).predictors
        matrix = solve_triangular(both[:count, :count], both[:count, count:])
        norms = np.linalg.norm(both, axis=0)
        rounding = np.abs(matrix) * norms[:count, None] < 1e-10 * norms[count:]
        return np.where(rounding, 0.0, matrix)

    @cached_property
    def _owners(self) -> dict[Term, int]:
        """For each piece, the terms that it is a piece of."""
        owners: dict[Term, int] = dict.fromkeys(self.terms, 0)
        for index, term in enumerate(self.terms):
            categories = [factor for factor in term.factors if factor in self._coding.levels]
            for count in range(len(categories) + 1):
                for dropped in combinations(categories, count):
                    piece = Term.of(*(factor for factor in term.factors if factor not in dropped))
                    owners[piece] = owners.get(piece, 0) | 1 << index
        return {piece: bits for piece, bits in owners.items() if piece.factors}

    @cached_property
    def _recoded(self) -> tuple[Encoder, list[Array]] | None:
        """The pieces' columns, unless they are the design's own, as they usually are."""
        design = self._regression.design
        pieces = (INTERCEPT, *sorted(self._owners, key=lambda piece: len(piece.factors)))
        if pieces == self._coding.terms:
            return None
        encoder, columns = Encoder.learn(design.right.formula, pieces, design.table)
        if len(columns) != len(design.columns):
            raise InputError(
                f"The terms of '{design.spec.formula}' cannot be taken apart for averaging. Write "
                "each interaction with its parts, as in a * b."
            )
        return encoder, columns

    @cached_property
    def _pieces(self) -> list["_Piece"]:
        """The widest first, where there are still few forks."""
        positions = (self._recoded[0].coding if self._recoded else self._coding).positions
        pieces = [_Piece(positions[piece], bits) for piece, bits in self._owners.items()]
        return sorted(pieces, key=lambda piece: -len(piece.columns))

    @staticmethod
    def _bits(flags: list[bool]) -> int:
        return sum(flag << index for index, flag in enumerate(flags))


@dataclass(frozen=True)
class _Piece:
    columns: list[int]
    owners: int


def _residual_squares(triangle: Array, widths: list[int], held: Array) -> Array:
    """Fork at each piece, so that models which agree so far share the work. `held` is by piece.

    To regress on the leading columns of a triangle is to drop their rows. To leave them out is to
    make a triangle of the rest.
    """
    triangles, branch = triangle[None], np.zeros(held.shape[1], dtype=int)
    for width, holds in zip(widths, held, strict=True):
        forks, branch = np.unique(branch + len(triangles) * holds, return_inverse=True)
        leaving, taking = forks[forks < len(triangles)], forks[forks >= len(triangles)]
        left = np.linalg.qr(triangles[leaving, :, width:], mode="r")
        triangles = np.concatenate([left, triangles[taking - len(triangles), width:, width:]])
    return np.asarray(triangles[branch, 0, 0] ** 2)


def _sums(terms: list[Term]) -> Array:
    """Text such as " + a + c" for every subset, in the order of their bits."""
    sums = [""]
    for name in (term.name for term in terms):
        sums += [f"{text} + {name}" for text in sums]
    return np.array(sums, dtype=object)
