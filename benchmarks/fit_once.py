"""One tool's whole process, from a CSV file to 4 chains of 1,000 draws after 1,000 of warm-up.

    python fit_once.py TOOL FILE OUT [--student] [--twice] [--formula FORMULA FAMILY [--compile]]

Every tool fits Normal(0, 10) coefficients and a HalfNormal(10) sigma, and with --student a
Gamma(2, 0.1) nu. With a --formula, each uses its own default priors, and level effects are left
out of the draws. The draws go to OUT, so that the caller can measure them off the clock.
--compile takes a few draws only, to fill veribayes's cache.
"""

import sys
import time

import numpy as np
import pandas as pd

# Left to itself, Bambi would use one of two cores.
BAMBI = {"tune": 1000, "chains": 4, "cores": 2, "progressbar": False}
PRIOR = {
    "coefficients": {"family": "normal", "mean": 0, "sd": 10},
    "sigma": {"family": "half_normal", "scale": 10},
}


def veribayes(frame, formula, student, seed):
    import veribayes as vb

    likelihood = {"family": "student_t" if student else "normal"}
    return vb.Model(formula, frame, prior=PRIOR, likelihood=likelihood).fit(seed).posterior


def bambi(frame, formula, student, seed):
    import bambi as bmb

    normal = bmb.Prior("Normal", mu=0, sigma=10)
    priors = {"Intercept": normal, "common": normal, "sigma": bmb.Prior("HalfNormal", sigma=10)}
    priors |= {"nu": bmb.Prior("Gamma", alpha=2, beta=0.1)} if student else {}
    # Bambi centres the predictors, which moves the intercept's prior but is much of its speed.
    model = bmb.Model(formula, frame, priors=priors, family="t" if student else "gaussian")
    return model.fit(1000, random_seed=seed, **BAMBI).posterior


def pymc(frame, formula, student, seed, engine="pymc"):
    import pymc as pm

    design = np.column_stack([np.ones(len(frame)), frame.drop(columns="y")])
    with pm.Model():
        coef = pm.Normal("coef", 0, 10, shape=design.shape[1])
        pm.Normal("y", design @ coef, pm.HalfNormal("sigma", 10), observed=frame["y"])
        options = {"tune": 1000, "chains": 4, "cores": 2, "random_seed": seed, "progressbar": False}
        options |= {"compute_convergence_checks": False}
        return pm.sample(1000, nuts_sampler=engine, **options).posterior


def nutpie(frame, formula, student, seed):
    return pymc(frame, formula, student, seed, engine="nutpie")


def numpyro(frame, formula, student, seed):
    import jax
    import numpyro as npr
    from numpyro import distributions, infer

    npr.set_host_device_count(4)
    npr.enable_x64()

    def model(design, y):
        coef = npr.sample("coef", distributions.Normal(0, 10).expand([design.shape[1]]))
        sigma = npr.sample("sigma", distributions.HalfNormal(10))
        npr.sample("y", distributions.Normal(design @ coef, sigma), obs=y)

    options = {"num_warmup": 1000, "num_samples": 1000, "num_chains": 4, "progress_bar": False}
    mcmc = infer.MCMC(infer.NUTS(model), **options)
    design = np.column_stack([np.ones(len(frame)), frame.drop(columns="y")])
    mcmc.run(jax.random.key(seed), design, frame["y"].to_numpy())
    return mcmc.get_samples(group_by_chain=True)


def with_default_priors(tool, frame, formula, family, only_compile=""):
    if tool == "veribayes":
        import veribayes as vb

        few = {"tune": 10, "draws": 10} if only_compile else {}
        draws = vb.Model(formula, frame, likelihood={"family": family}).fit(1, **few)
        return draws.posterior.to_dataset().drop_vars("effect", errors="ignore")
    import bambi as bmb

    model = bmb.Model(formula, frame, family=family.replace("normal", "gaussian").replace("_", ""))
    posterior = model.fit(1000, random_seed=1, **BAMBI).posterior
    named = [name for name in posterior.data_vars if "|" not in name or name.endswith("_sigma")]
    return {name: posterior[name] for name in named}


if __name__ == "__main__":
    tool, file, out, *flags = sys.argv[1:]
    frame = pd.read_csv(file)
    formula = "y ~ " + " + ".join(frame.columns.drop("y", errors="ignore"))
    for seed in range(1 + ("--twice" in flags)):
        start = time.perf_counter()
        if "--formula" in flags:
            posterior = with_default_priors(tool, frame, *flags[1:])
        else:
            posterior = globals()[tool](frame, formula, "--student" in flags, seed + 1)
        names = getattr(posterior, "data_vars", posterior)
        draws = np.concatenate([np.atleast_3d(posterior[name]) for name in names], axis=2)
    np.savez(out, draws=draws, last_fit=time.perf_counter() - start)
