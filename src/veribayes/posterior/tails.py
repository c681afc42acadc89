"""Which posterior moments exist. Under vague priors, tails fall only as a power: the tail index."""

from functools import cached_property

import numpy as np

from veribayes.arrays import Array
from veribayes.config.priors import HalfNormal
from veribayes.regression import scale_priors
from veribayes.regression.design import blocks, stack
from veribayes.regression.effects import EffectTerm, Grouping
from veribayes.regression.families import Discrete
from veribayes.regression.lines import Lines
from veribayes.regression.reduction import unit_columns
from veribayes.regression.regression import Regression


class Tails:
    """A moment exists if its order is below the tail index."""

    def __init__(self, regression: Regression) -> None:
        self._regression, self._prior = regression, regression.prior
        self._flat = self._prior.coefficients.flat

    @cached_property
    def noise(self) -> float:
        """Each row makes a large sigma less likely, unless a flat coefficient has used it up."""
        if self._prior.noise is None:
            return np.inf
        rows = self._regression.reduction.count - self._flat.sum()
        return float(rows + scale_priors.tail_index(self._prior.sigma))

    @cached_property
    def parameters(self) -> Array:
        others = self._prior.other_parameters
        tails = {"noise": self.noise, "dispersion": self._dispersion}
        indices = [self._sds.get(one.label, tails.get(one.role, np.inf)) for one in others]
        return np.append(self._of_coefficients(np.eye(len(self._flat))), indices)

    @staticmethod
    def moments(mean: Array, sd: Array, index: Array | float) -> tuple[Array, Array]:
        """With nan for a mean, and inf for an sd, that does not exist."""
        return np.where(index > 1, mean, np.nan), np.where(index > 2, sd, np.inf)

    def of_covariance(self, covariance: Array) -> Array:
        """The coefficients', with inf where it does not exist."""
        infinite = self.parameters[: len(covariance)] <= 2
        return np.where(np.outer(infinite, infinite), np.copysign(np.inf, covariance), covariance)

    def of_lines(self, lines: Lines) -> Array:
        index, widest = self._of_coefficients(lines.fixed), min(self._sds.values(), default=np.inf)
        for loadings in lines.unseen.values():
            index = np.where(loadings.any(axis=1), np.minimum(index, widest), index)
        return index

    def of_means(self, lines: Lines) -> Array:
        """Of the expected response, with a link. A chance is bounded, and a rate is not.

        A new level's rate has the factor exp(sd z), whose k-th moment is exp(k² sd² / 2). The
        posterior of the sd outruns that only under a known or a narrow half-normal prior.
        """
        if self._regression.family.outcome != "count":
            return np.full(len(lines), np.inf)
        reach = np.where(np.isfinite(self.of_lines(lines)), np.inf, 0.0)
        for block in self._prior.covariances:
            for column, scale in enumerate(block.scales if block.term in lines.unseen else ()):
                size = np.abs(lines.unseen[block.term][:, column])
                if isinstance(scale.prior, HalfNormal):
                    reach += size * scale.prior.scale
                elif not scale.known:
                    reach[size > 0] = np.inf
        with np.errstate(divide="ignore"):
            return np.asarray(1 / reach)

    @cached_property
    def _dispersion(self) -> float:
        """Each count above 0 has a chance near 1 / dispersion², until a flat slope uses it up."""
        rows = np.count_nonzero(self._regression.design.response) - self._flat.sum()
        own = (block for block in self._prior.own_scales if block.role == "dispersion")
        return float(sum(2 * rows + scale_priors.tail_index(block.prior) for block in own))

    @cached_property
    def _sds(self) -> dict[str, float]:
        """Each level makes a large sd less likely, but for one that a flat intercept uses up."""
        terms = zip(self._regression.design.effects, self._prior.covariances, strict=True)
        return {
            scale.parameter.label: max(self._bounded_levels(term) - int(self._flat.any()), 0)
            + scale_priors.tail_index(scale.prior)
            for term, block in terms
            for scale in block.scales
        }

    def _bounded_levels(self, term: EffectTerm) -> int:
        """A level of all zeros, or all successes, is content with an effect of any size."""
        family = self._regression.family
        if not (isinstance(family, Discrete) and isinstance(term, Grouping)):
            return term.shape[0]
        sides = family.open_side(*self._regression.observed())[:, 0]
        return int((np.abs(np.bincount(term.codes, sides)) < np.bincount(term.codes)).sum())

    def _of_coefficients(self, fixed: Array) -> Array:
        """For each linear combination of the coefficients."""
        free_to_grow = fixed[:, self._flat | self._prior.scaled_by_sigma].any(axis=1)
        index = np.where(free_to_grow, min([self.noise, *self._sds.values()]), np.inf)
        family = self._regression.family.tail_index
        if family <= 2 and self._flat.any():
            directions = self._lone_directions
            sizes = np.abs(fixed[:, self._flat]) @ np.abs(directions)
            involved = (np.abs(fixed[:, self._flat] @ directions) > 1e-8 * sizes).any(axis=1)
            index = np.where(involved, np.minimum(index, family), index)
        return index

    @cached_property
    def _lone_directions(self) -> Array:
        """Changes of the flat coefficients that move one row alone, so have that row's tails."""
        design, triangle = self._regression.design, self._regression.reduction.predictors
        norms = np.linalg.norm(triangle[:, self._flat], axis=0)
        inverse = np.linalg.pinv(unit_columns(triangle[:, self._flat]))
        found = []
        for rows in blocks(len(design)):
            weighted = stack(design.columns, rows) * np.sqrt(self._regression.observed(rows)[1])
            axes = weighted[:, self._flat] / norms @ inverse
            found.append(inverse @ axes[(axes**2).sum(axis=1) > 1 - 1e-9].T)
        directions = np.hstack(found)
        directions[np.abs(directions) < 1e-9 * np.abs(directions).max(axis=0)] = 0
        return np.asarray(directions / norms[:, None])
