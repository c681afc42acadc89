"""Fit and check one shard of an entry's members."""

import warnings
from typing import Any

import veribayes.sampling  # noqa: F401  (so that the sampler's code counts in this stage's digest)
from veribayes import progress
from veribayes.errors import InputError, ModelWarning
from veribayes.model import Model
from veribayes.pipeline.members import Members
from veribayes.posterior.base import Posterior
from veribayes.posterior.marginals import SUMMARY
from veribayes.reference.base import NoReference
from veribayes.regression.wording import wording
from veribayes.storage import layout, store
from veribayes.tables.frames import as_frame


def run(
    name: str,
    shard: str,
    model: dict[str, Any],
    by: list[str],
    responses: list[str],
    sampler: dict[str, Any] | None = None,
    seed: int = 0,
) -> None:
    members = Members(as_frame(layout.table_of(model["data"])), model, by, responses)
    (number, count), fits = map(int, shard.split("-of-")), len(members.all)
    records = []
    for position in progress.counting(range(number - 1, fits, count)):
        member = members.all[position]
        record = {"position": position, "name": member.name, "seed": member.seed(seed)}
        try:
            with warnings.catch_warnings(action="ignore", category=ModelWarning):  # they are stored
                record |= _fitted(members.model_of(member), sampler, member.seed(seed), fits)
        except InputError as error:
            record |= {"rows": len(member.positions), "verdict": "not fitted"}
            record["problem"] = str(error)
        records.append(record)
    store.write_json(
        layout.shard_of_members(name, shard),
        {"notes": members.notes, "members": records},
        indent=None,
    )


def _fitted(model: Model, sampler: dict[str, Any] | None, seed: int, fits: int) -> dict[str, Any]:
    draws = None if sampler is None else model.fit(seed, cores=1, **sampler)
    try:
        posterior: Posterior = model.reference()
    except NoReference:
        if draws is None:
            raise
        posterior = model.posterior(draws)
    record: dict[str, Any] = {"verdict": f"{posterior.source.lower()} only"}
    if draws is not None:
        check = model.check(draws, fits=fits)
        record = {"verdict": check.verdict, "against": check.against, "messages": check.messages}
    family = model.regression.family
    return record | {
        "rows": len(model.design),
        "family": family.title + (f" and the {family.link.name} link" if family.link else ""),
        "warnings": model.warnings,
        "reference_levels": model.design.right.reference_levels,
        "parameters": {one.label: [one.name, one.role] for one in model.prior.parameters},
        "wording": wording(model.design),
        "summary": store.exactly(posterior.summary()[SUMMARY]),
    }
