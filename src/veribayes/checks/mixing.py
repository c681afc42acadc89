"""Effective sample sizes and R-hat, after Vehtari and others (2021), for many columns at once.

ArviZ gives the same numbers. But it loops in Python over what may be thousands of level effects,
and takes longer to import than a small model takes to fit and check.

Chains are (chain, draw, column).
"""

import numpy as np
from scipy import fft, special

from veribayes.arrays import Array

_TAILS = (0.05, 0.95)


def effective_sizes(chains: Array) -> Array:
    """Of the mean of each column."""
    return _effective_sizes(_halves(chains))


def tail_sizes(chains: Array) -> Array:
    """The smaller effective size of two quantiles, one in each tail."""
    quantiles = np.quantile(chains, _TAILS, axis=(0, 1))
    return np.asarray(np.min([effective_sizes(chains <= one) for one in quantiles], axis=0))


def bulk_sizes_and_r_hats(chains: Array) -> tuple[Array, Array]:
    """Both are of ranks. R-hat is the worse of those for the location and the spread."""
    halves = _halves(chains)
    scores = _rank_scores(halves)
    sizes = _effective_sizes(scores)
    if len(chains) == 1:  # its halves stand in for two chains
        halves = _halves(np.stack(np.split(chains[0, chains.shape[1] % 2 :], 2)))
        scores = _rank_scores(halves)
    folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
    r_hats = np.fmax(_r_hats(scores), _r_hats(_rank_scores(folded)))
    return sizes, np.where(np.isnan(r_hats), np.inf, r_hats)


def _halves(chains: Array) -> Array:
    """As (column, half of a chain, draw)."""
    length = chains.shape[1] // 2
    halves = np.concatenate([chains[:, :length], chains[:, -length:]])
    return np.ascontiguousarray(halves.transpose(2, 0, 1), dtype=float)


def _effective_sizes(halves: Array) -> Array:
    """By Geyer's initial monotone sequence."""
    _, count, length = halves.shape
    means, size = halves.mean(axis=2, keepdims=True), fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(halves - means, size)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    lagged = fft.irfft(power, size)[:, : 2 * max((length - 1) // 2, 1)] / length
    total = lagged[:, :1] + means.var(axis=1, ddof=1)
    with np.errstate(all="ignore"):
        correlations = 1 - (lagged[:, :1] * length / (length - 1) - lagged) / total
    correlations[:, 0] = 1
    even, pairs = correlations[:, ::2], correlations[:, ::2] + correlations[:, 1::2]
    monotone = np.minimum.accumulate(pairs[:, :-1], axis=1)
    time = 2 * np.maximum(monotone, 0).sum(axis=1) - 1
    # The first lag of the pair that ends the sequence counts too, which steadies the estimate.
    last = np.arange(len(pairs)), (monotone > 0).sum(axis=1)
    time += np.where(pairs[last] >= 0, even[last], np.maximum(even[last], 0))
    time = np.maximum(time, 1 / np.log10(count * length))
    # Draws that all lie past the reference's range have one score, and that must count in full.
    time[np.ptp(halves, axis=(1, 2)) == 0] = 1
    return np.asarray(np.nan_to_num(count * length / time))


def _rank_scores(halves: Array) -> Array:
    """Each value's rank within its column, as a normal score. Ties share their mean rank."""
    values = halves.reshape(len(halves), -1)
    count, order = values.shape[1], values.argsort(axis=1)
    rises = np.diff(np.take_along_axis(values, order, axis=1), axis=1, prepend=-np.inf) > 0
    starts = np.flatnonzero(rises)
    ties = np.diff(starts, append=values.size)
    doubled = np.repeat(2 * (starts % count) + ties - 1, ties).reshape(values.shape)
    of_rank = special.ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))
    scores = np.empty(values.shape)
    np.put_along_axis(scores, order, of_rank[doubled], axis=1)
    return scores.reshape(halves.shape)


def _r_hats(halves: Array) -> Array:
    between = halves.mean(axis=2).var(axis=1, ddof=1)
    within = halves.var(axis=2, ddof=1).mean(axis=1)
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(between / within + 1 - 1 / halves.shape[2]))
