"""Means, contrasts, slopes and hypotheses, against least squares and against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from support import FLAT, JEFFREYS, STUDENT, normal, prior

import veribayes as vb
from veribayes.config import limits
from veribayes.config.questions import Question
from veribayes.posterior.questions import answer, default_questions, validate

pytestmark = pytest.mark.filterwarnings("ignore::veribayes.ModelWarning")
FIGURES = ["mean", "sd", "lower", "median", "upper", "p_positive"]


def unbalanced(seed=0, rows=120):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "site": random.choice(["east", "north", "south"], rows, p=[0.5, 0.3, 0.2]),
            "dose": random.choice([0.5, 1, 2], rows, p=[0.25, 0.35, 0.4]),
            "wet": random.random(rows) < 0.3,
            "x": random.lognormal(size=rows),
            "z": random.normal(size=rows),
            "w": random.uniform(0.5, 2, rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 90, rows), "D"),
        }
    )
    line = table.dose * (table.site == "north") + np.log(table.x) + table.z / 2
    return table.assign(y=np.exp((line + random.normal(size=rows)) / 3))


def least_squares(formula, table=None, **options):
    table = unbalanced() if table is None else table
    return vb.Model(formula, table, prior(FLAT, JEFFREYS), **options).exact()


def coefficients(posterior):
    return dict(zip(posterior.prior.terms, posterior.summary()["mean"], strict=False))


def test_cell_means_and_their_differences_have_the_t_intervals():
    table = unbalanced()
    posterior = least_squares("y ~ site * C(dose)")
    cells = table.groupby(["site", "dose"]).y
    dof = len(table) - 9
    s = np.sqrt(((table.y - cells.transform("mean")) ** 2).sum() / dof)
    means = posterior.means(["site", "dose"])
    assert list(means.columns) == ["site", "dose", *FIGURES]
    assert list(zip(means.site, means.dose, strict=True)) == list(cells.mean().index)
    assert_allclose(means.upper, stats.t(dof, cells.mean(), s / np.sqrt(cells.size())).ppf(0.975))

    found = posterior.contrasts("site", by="dose", rope=(-0.2, 0.3), probability=0.8)
    assert list(found.contrast[:3]) == ["north - east", "south - east", "south - north"]
    for row in found.itertuples():
        a, b = (cells.get_group((site, row.dose)) for site in row.contrast.split(" - "))
        t = stats.t(dof, a.mean() - b.mean(), s * np.sqrt(1 / len(a) + 1 / len(b)))
        expected = [t.ppf(0.1), t.sf(0), t.cdf(0.3) - t.cdf(-0.2)]
        assert_allclose([row.lower, row.p_positive, row.p_rope], expected, atol=1e-9)


FORMULAS = [
    "y ~ site * log(x) + C(dose) * wet + poly(z, 2)",
    "y ~ site * C(dose) + site:z:x + bs(x, df=4) + day",
    "y ~ 0 + site + I(x * (site == 'east')) + dose:z + wet",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_averages_are_those_of_predictions(formula):
    table = unbalanced()
    posterior = least_squares(formula, weights="w")
    for row in posterior.means("site", at={"z": [-1, 2]}).itertuples():
        predicted = posterior.predict(table.assign(site=row.site, z=row.z))
        assert row.mean == pytest.approx(predicted["mean"].mean())

    doses = [0.5, 1, 2] if "C(dose)" in formula else [table.dose.mean()]
    grid = pd.DataFrame(itertools.product(doses, [False, True]), columns=["dose", "wet"])
    grid = grid.assign(**table[["x", "z", "w", "day"]].mean())
    for row in posterior.means("site", over="levels").itertuples():
        assert row.mean == pytest.approx(
            posterior.predict(grid.assign(site=row.site))["mean"].mean()
        )


def test_many_levels_by_many_rows_are_never_crossed(monkeypatch):
    table = unbalanced(rows=6000)
    table["farm"] = np.random.default_rng(1).choice([f"f{n}" for n in range(40)], len(table))
    posterior = least_squares("y ~ farm * (log(x) + site:z) + day", table)
    monkeypatch.setattr(limits, "QUESTION_VALUES", 2 * len(table) * len(posterior.prior.terms))
    means, slopes = posterior.means("farm"), posterior.slopes("x", by="farm")
    b = coefficients(posterior)
    for at in (3, 39):
        farm = means.farm[at]
        predicted = posterior.predict(table.assign(farm=farm))["mean"].mean()
        slope = (b["log(x)"] + b[f"farm[T.{farm}]:log(x)"]) * (1 / table.x).mean()
        assert_allclose([means["mean"][at], slopes["mean"][at]], [predicted, slope], rtol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_answers_do_not_depend_on_the_coding(seed):
    table, random = unbalanced(seed), np.random.default_rng(seed)
    over, base = ["rows", "levels"][seed % 2], random.choice(["north", "south"])
    codings = ["site", "C(site, contr.sum)", f"C(site, contr.treatment('{base}'))"]
    formulas = [f"y ~ {site} * (C(dose) + x)" for site in codings]
    formulas.append("y ~ 0 + site:C(dose, contr.helmert) + site:center(x)")

    def answers(formula):
        posterior = least_squares(formula, table)
        asked = [posterior.means("site", over=over), posterior.contrasts("dose", "site", over=over)]
        asked += [posterior.contrasts("site", over=over), posterior.slopes("x", over=over)]
        return pd.concat(asked)[FIGURES]

    first, *others = map(answers, formulas)
    for other in others:
        assert_allclose(other, first, atol=1e-8)


def test_auto_priors_do_not_depend_on_the_reference_level_either():
    sites = ["site", "C(site, contr.treatment('south'))"]
    first, second = (
        vb.Model(f"y ~ {s} * x", unbalanced()).exact().contrasts("site") for s in sites
    )
    pd.testing.assert_frame_equal(first, second, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_draws_agree_with_the_exact_answers(seed):
    model, count = vb.Model(FORMULAS[seed], unbalanced(seed)), 20_000
    exact = model.exact()
    sampled = model.posterior(exact.sample(seed, chains=1, draws=count))
    for keys in [{"means": "site"}, {"contrasts": "site", "by": "dose"}, {"slopes": "x"}]:
        question = Question.parse(keys | {"rope": [0, 0.3]})
        ours, theirs = answer(sampled, question), answer(exact, question)
        # The standard error of a 2.5% quantile is 2.7 times a mean's.
        errors = (ours[FIGURES[:5]] - theirs[FIGURES[:5]]).div(theirs.sd / count**0.5, axis=0)
        assert (errors.abs() < 4.5 * np.array([1, 1, 2.7, 1.3, 2.7])).all(axis=None)
        assert_allclose(ours.p_rope, theirs.p_rope, atol=4.5 * 0.5 / count**0.5)


def test_weighted_points_answer_too():
    posterior = vb.Model("y ~ wet + z", unbalanced(), likelihood=STUDENT).reference()
    summary = posterior.summary()
    assert_allclose(posterior.contrasts("wet")[FIGURES], summary.loc[["coef[wet]"]], atol=1e-9)
    assert_allclose(posterior.slopes("z")[FIGURES], summary.loc[["coef[z]"]], atol=1e-9)


@pytest.mark.parametrize(
    ("term", "slope"),
    [
        ("log(x)", lambda x: 1 / x),
        ("log(x + 1)", lambda x: 1 / (x + 1)),
        ("sqrt(x)", lambda x: 0.5 / np.sqrt(x)),
        ("I(x ** 3)", lambda x: 3 * x**2),
    ],
)
def test_slopes_hold_over_many_orders_of_magnitude(term, slope):
    table = unbalanced().assign(x=np.geomspace(1e-4, 1e6, 120))
    posterior = least_squares(f"y ~ z + {term}", table)
    b = coefficients(posterior)[term]
    assert posterior.slopes("x")["mean"][0] == pytest.approx(b * slope(table.x).mean(), rel=1e-7)
    at = np.array([1e3, 1e6, 3e6])
    assert_allclose(posterior.slopes("x", at={"x": at})["mean"], b * slope(at), rtol=1e-7)


@pytest.mark.parametrize("cubic", ["poly(x, 3)", "bs(x, df=3)"])
def test_slopes_of_a_cubic_however_it_is_written(cubic):
    table = unbalanced()
    for row in least_squares(f"y ~ site * {cubic}").slopes("x", by="site").itertuples():
        own = table[table.site == row.site]
        curve = np.polynomial.Polynomial.fit(own.x, own.y, 3)
        assert row.mean == pytest.approx(curve.deriv()(table.x).mean(), rel=1e-7)


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_have_slopes_by_the_day(zone):
    table = unbalanced()
    days = (table.day - pd.Timestamp("2024-02-01")).dt.days
    posterior = least_squares("y ~ poly(day, 2)", table.assign(day=table.day.dt.tz_localize(zone)))
    found = posterior.slopes("day", at={"day": pd.Timestamp("2024-02-01", tz=zone)})
    assert found["mean"][0] == pytest.approx(np.polyfit(days, table.y, 2)[1], rel=1e-7)
    assert found.day[0].tz_localize("UTC") == pd.Timestamp("2024-02-01", tz=zone or "UTC")
    assert "for one day" in found.attrs["title"]


def test_a_jump_has_no_slope():
    posterior = least_squares("y ~ dose + I(dose >= 1) + I(z > 0)")
    slope = coefficients(posterior)["dose"]
    assert posterior.slopes("dose", at={"dose": 0.9999})["mean"][0] == pytest.approx(slope)
    with pytest.raises(vb.InputError, match="no slope where 'dose' is 1"):
        posterior.slopes("dose")
    with pytest.raises(vb.InputError, match="only in steps"):
        posterior.slopes("z")


def test_a_log_response_adds_ratios():
    table = unbalanced()
    geometric = table.groupby("wet").y.agg(stats.gmean)
    for log in ("log", "log10"):
        posterior = least_squares(f"{log}(y) ~ wet")
        assert_allclose(posterior.means("wet").response_median, geometric)
        (row,) = posterior.contrasts("wet").itertuples()
        assert row.contrast == "True - False"
        assert row.ratio_median == pytest.approx(geometric[True] / geometric[False])
        assert row.ratio_lower * row.ratio_upper == pytest.approx(row.ratio_median**2)
    assert "ratio_median" not in least_squares("sqrt(y) ~ wet").contrasts("wet")


@pytest.mark.parametrize("empty", ["east", "south"])
def test_an_empty_cell_is_marked(empty):
    table = unbalanced().query("not (site == @empty and dose == 0.5)")
    posterior = vb.Model("y ~ site * C(dose) + x", table, prior(normal(10), JEFFREYS)).exact()
    cells = posterior.means(["site", "dose"])
    assert list(cells.estimable) == list((cells.site != empty) | (cells.dose != 0.5))
    assert list(cells[FIGURES].isna().all(axis=1)) == list(~cells.estimable)
    pairs = posterior.contrasts("site")
    assert list(pairs.estimable) == [empty not in pair for pair in pairs.contrast]
    assert "estimable" not in posterior.slopes("x", by=["site", "dose"])


def test_a_difference_that_the_formula_rules_out_is_zero():
    model = vb.Model("y ~ x:site", unbalanced())
    for posterior in (model.exact(), model.posterior(model.exact().sample(1))):
        found = posterior.contrasts("site", at={"x": 0}, rope=(-1, 1))
        assert (found[FIGURES] == 0).all(axis=None)
        assert_allclose(found.p_rope, 1)


def test_hypotheses():
    posterior = least_squares("y ~ log(x) + site * z")
    weights = pd.Series(0.0, posterior.prior.terms)
    weights[["log(x)", "site[T.south]:z"]] = 1, -2
    mean = weights @ pd.Series(coefficients(posterior))
    scale = np.sqrt(weights @ posterior.covariance @ weights * 111 / 113)
    for claim, centre in {
        "`log(x)` - 2 * `site[T.south]:z` > 0.5": mean,
        "1/2 <= log(x) - site[T.south]:z*2": mean,
        "-(coef[log(x)] - 1) + 4 * `site[T.south]:z` / 2 < 5e-1": 1 - mean,
        "log(x) > 2 * `site[T.south]:z` + .5": mean - 0.5,
    }.items():
        (row,) = posterior.hypothesis(claim).itertuples()
        assert_allclose([row.mean, row.probability], [centre, stats.t(113, mean, scale).sf(0.5)])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"means": "sitte"}, "Did you mean 'site'"),
        ({"means": "C(dose)"}, "not terms.*Did you mean 'dose'"),
        ({"means": "y"}, "not a predictor"),
        ({"means": "site", "at": {"site": "nort"}}, "no level 'nort'. Did you mean 'north'"),
        ({"means": "site", "at": {"dose": 3}}, "no level '3'"),
        ({"means": "site", "at": {"x": "big"}}, "holds numbers"),
        ({"means": "site", "at": {"x": -1}}, "no value at site = east, x = -1"),
        ({"means": "site", "at": {"x": []}}, "at.x"),
        ({"means": "x"}, "120 values.*`at`"),
        ({"means": "site", "by": "SITE"}, "twice"),
        ({"means": "site", "at": {"x": range(1, 200), "z": range(200)}}, "past the limit"),
        ({"contrasts": "z", "at": {"z": range(500)}}, "124,750 contrasts"),
        ({"contrasts": "site", "at": {"site": "east"}}, "needs two values"),
        ({"contrasts": "site", "rope": [1, -1]}, "lower end"),
        ({"slopes": "dose"}, "is a category"),
        ({"means": "site", "slopes": "x"}, "exactly one"),
        ({"hypothesis": "`site[T.sout]` > 0"}, r"Did you mean 'site\[T.south\]'"),
        ({"hypothesis": "z * `log(x)` > 0"}, "must be linear"),
        ({"hypothesis": "1 / z > 0"}, "must be linear"),
        ({"hypothesis": "exp(z) > 1"}, "must be linear"),
        ({"hypothesis": "z / 0 > 1"}, "divides by zero"),
        ({"hypothesis": "z - z > 1"}, "no coefficient"),
        ({"hypothesis": "z = 0"}, "rope"),
        ({"hypothesis": "sigma > 1"}, "not a coefficient"),
        ({"hypothesis": "z >"}, "Write one like"),
    ],
)
def test_a_bad_question_is_refused_from_the_design_alone(keys, message):
    regression = vb.Model("y ~ site + C(dose) + log(x) + z", unbalanced()).regression
    with pytest.raises(vb.InputError, match=message):
        validate(regression, Question.parse(keys))


def test_an_answer_says_what_it_averaged_over():
    table = unbalanced().rename(columns={"site": "mean", "dose": "<b>"})
    posterior = least_squares("y ~ mean + C(`<b>`) + z", table)
    found = posterior.means("mean", over="levels")
    assert found.attrs["averaged_over"] == ["<b>", "z"]
    assert list(found.columns) == ["mean (column)", *FIGURES]
    assert "levels of <b>, weighted equally. Held at the mean: z = " in repr(found.round(2))
    assert "levels of &lt;b&gt;" in found._repr_html_()
    assert "120 fitted rows" in str(posterior.means("mean"))


def test_a_posterior_shows_its_reference_levels_and_draws_itself():
    posterior = least_squares("y ~ site + z")
    assert "Reference levels: site = east." in repr(posterior)
    assert posterior.plot("posterior").axes


def test_default_questions():
    table = unbalanced().assign(farm=[f"farm {number % 12}" for number in range(120)])
    regression = vb.Model("y ~ site * C(dose) + farm + x", table).regression
    assert list(default_questions(regression)) == [
        *("means-site", "contrasts-site", "means-dose", "contrasts-dose"),
        *("means-farm", "means-site-dose"),
    ]
    assert not default_questions(vb.Model("y ~ x", table).regression)


def test_standardised_coefficients_are_those_of_rescaled_columns():
    table = unbalanced()
    rescaled = table.assign(**{name: table[name] / table[name].std() for name in "xyz"})
    formula = "y ~ x * z + site * x + wet"
    found = least_squares(formula).standardised()
    assert_allclose(found[FIGURES], least_squares(formula, rescaled).summary()[1:-1], atol=1e-9)
    assert list(found.per[["x:z", "wet", "site[T.north]"]]) == ["sd(x) × sd(z)", "level", "level"]


def test_a_contrast_in_sigmas_has_the_joint_posteriors_moments():
    table = unbalanced(rows=14)
    wet, dry = table.y[table.wet], table.y[~table.wet]
    squares = ((table.y - table.groupby("wet").y.transform("mean")) ** 2).sum()
    # Given sigma the difference is normal, and squares / sigma² is chi-squared on 12.
    gap = (wet.mean() - dry.mean()) / np.sqrt(squares)
    root = np.sqrt(2) * special.gamma(6.5) / special.gamma(6)
    sd = np.sqrt(1 / len(wet) + 1 / len(dry) + gap**2 * (12 - root**2))
    (row,) = least_squares("y ~ wet", table).contrasts("wet", scale="sigma").itertuples()
    assert_allclose([row.mean, row.sd], [gap * root, sd], atol=0.04 * sd)


def test_r2_has_an_interval():
    table, random = unbalanced(), np.random.default_rng(0)
    posterior, line = least_squares("y ~ z"), stats.linregress(table.z, table.y)
    ratio = np.sqrt(118 / random.chisquare(118, 100_000))  # of sigma to its estimate
    slope = line.slope + line.stderr * ratio * random.normal(size=len(ratio))
    r2 = slope**2 / (slope**2 + 119 * (line.stderr * ratio) ** 2)
    found = posterior.r2_summary(probability=0.8)
    assert_allclose(found[["lower", "upper"]], np.quantile(r2, [0.1, 0.9]), atol=0.08 * r2.std())
    assert found["mean"] == pytest.approx(posterior.r2)


def test_residuals():
    table = unbalanced().set_axis(range(500, 620))
    posterior, used = least_squares("y ~ z", table, weights="w", where="x > 1"), table[table.x > 1]
    fitted = np.polyval(np.polyfit(used.z, used.y, 1, w=np.sqrt(used.w)), used.z)
    scale = posterior.summary().loc["sigma", "median"] / np.sqrt(used.w)
    residual = used.y - fitted
    expected = {"fitted": fitted, "residual": residual, "standardised": residual / scale}
    pd.testing.assert_frame_equal(posterior.residuals(), pd.DataFrame(expected))
