"""Answer an analysis's questions."""

from typing import Any

from veribayes.config.questions import Question
from veribayes.pipeline.stages.inputs import best_posterior, rebuild, under_key
from veribayes.posterior.questions import answer
from veribayes.report.views.answers import describe_answer
from veribayes.storage import layout, store


def run(name: str, model: dict[str, Any], drawn: bool, questions: dict[str, Any]) -> None:
    folder, records = layout.ANALYSES / name, {}
    posterior = best_posterior(rebuild(model), name, drawn)
    for key, settings in questions.items():
        with under_key(f"questions.{key}"):
            question = Question.parse(settings)
            table = answer(posterior, question)
            records[key] = describe_answer(posterior, question, table)
        store.write_csv(folder / "questions" / f"{key}.csv", table)
    store.write_json(folder / "questions.json", {"answers": records}, indent=None)
