"""Hold the draws to the reference. Whatever the verdict, the job succeeds, to keep it."""

from typing import Any

from veribayes.pipeline.stages.inputs import rebuild
from veribayes.storage import layout, store


def run(name: str, model: dict[str, Any]) -> None:
    folder = layout.ANALYSES / name
    check = rebuild(model).check(store.read_draws(folder / "posterior.nc"))
    store.write_csv(folder / "mcmc.csv", check.table.loc[:, :"p_positive"])
    store.write_json(
        folder / "check.json",
        {"verdict": check.verdict, "against": check.against}
        | {"messages": check.messages, "warnings": check.warnings}
        | check.statistics
        | {"parameters": check.table.to_dict("index")},
    )
