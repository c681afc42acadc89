"""Refuse a question or a comparison that is bound to fail, before anything is fitted for it."""

from contextlib import suppress
from typing import Any

from veribayes.config.questions import Question
from veribayes.errors import InputError
from veribayes.pipeline.stages.inputs import rebuild, under_key
from veribayes.posterior.questions import validate
from veribayes.storage import layout, store
from veribayes.studies.comparable import require_comparable


def run(name: str, models: dict[str, dict[str, Any]], questions: dict[str, Any]) -> None:
    built = {}
    for analysis, model in models.items():
        with suppress(InputError):  # its own jobs say why, and the others can go on
            built[analysis] = rebuild(model).regression
    if len(built) > 1:
        require_comparable({analysis: one.design for analysis, one in built.items()})
    for regression in built.values():
        for key, question in questions.items():
            with under_key(f"questions.{key}"):
                validate(regression, Question.parse(question))
    store.write_json(layout.VALIDATED / f"{name}.json", {"analyses": list(built)})
