"""The posterior by brute force: a dense joint Gaussian, and SciPy's adaptive quadrature."""

import numpy as np
from scipy import integrate, stats


def sigma_density(spec, sigma):
    match spec["family"]:
        case "half_normal":
            return stats.halfnorm.pdf(sigma, scale=spec["scale"])
        case "half_cauchy":
            return stats.halfcauchy.pdf(sigma, scale=spec["scale"])
        case "half_student_t":
            return 2 * stats.t.pdf(sigma, spec["nu"], scale=spec["scale"])
        case "exponential":
            return stats.expon.pdf(sigma, scale=1 / spec["rate"])
        case "inverse_gamma":
            return 2 * sigma * stats.invgamma.pdf(sigma**2, spec["shape"], scale=spec["scale"])
    return 1 / sigma if spec["family"] == "jeffreys" else 1.0


def given_sigma(design, y, weights, mean, precision, sigma):
    """Mean, covariance and p(y | sigma), from the normal equations. Flat terms have precision 0."""
    noise = weights / sigma**2
    covariance = np.linalg.inv(precision + design.T * noise @ design)
    centre = covariance @ (precision @ mean + design.T @ (noise * y))
    proper = np.diag(precision) > 0
    squares = noise @ (y - design @ centre) ** 2 + (centre - mean) @ precision @ (centre - mean)
    log_evidence = (
        np.log(noise / (2 * np.pi)).sum()
        + np.linalg.slogdet(precision[np.ix_(proper, proper)] / (2 * np.pi))[1]
        + np.linalg.slogdet(2 * np.pi * covariance)[1]
        - squares
    ) / 2
    return centre, covariance, np.exp(log_evidence)


def expectation(function, design, y, weights, mean, precision, spec, scaled=False, upto=np.inf):
    """E[function(mean, covariance, sigma)] over sigma's posterior, and the evidence."""

    def integrand(log_sigma):
        sigma = np.exp(log_sigma)
        unit = sigma**2 if scaled else 1
        centre, covariance, evidence = given_sigma(
            design, y, weights, mean, precision / unit, sigma
        )
        values = np.append(1, function(centre, covariance, sigma))
        return values * evidence * sigma_density(spec, sigma) * sigma

    total = integrate.quad_vec(integrand, -6, 12, epsrel=1e-11, points=[-1, 0, 1])[0]
    if np.isfinite(upto):
        return integrate.quad_vec(integrand, -6, np.log(upto), epsrel=1e-11)[0][1:] / total[0], None
    return total[1:] / total[0], total[0]


def student_grid(design, y, axes, prior_sd, sigma_prior, nu=None):
    """A Student-t regression on a grid over its coefficients, log sigma and log(nu - 0.5).

    Gives each parameter's values and the log posterior mass at each point, and each row's density.
    """
    grid = np.meshgrid(*axes, indexing="ij", sparse=True)
    coefficients, log_sigma = grid[: design.shape[1]], grid[design.shape[1]]
    values = [*coefficients, np.exp(log_sigma)]
    log_mass = sum(stats.norm.logpdf(one, 0, prior_sd) for one in coefficients) + log_sigma
    log_mass = log_mass + np.log(sigma_density(sigma_prior, values[-1]) + 1e-300)
    if nu is None:
        nu = 0.5 + np.exp(grid[-1])
        values.append(nu)
        gamma = stats.gamma(2, scale=10)
        log_mass = log_mass + gamma.logpdf(nu) - gamma.logsf(0.5) + grid[-1]
    peak = stats.t.logpdf(0, nu) - log_sigma

    def row_density(row):
        score = (y[row] - sum(map(np.multiply, design[row], coefficients))) / np.exp(log_sigma)
        return peak - (nu + 1) / 2 * np.log1p(score**2 / nu)

    log_mass = log_mass + sum(map(row_density, range(len(y))))
    return values, log_mass + sum(np.log(axis[1] - axis[0]) for axis in axes), row_density
