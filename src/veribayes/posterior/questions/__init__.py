"""Means, contrasts, slopes and hypotheses: lines, which any posterior can summarise."""

from veribayes.posterior.questions.answers import answer
from veribayes.posterior.questions.defaults import default_questions
from veribayes.posterior.questions.display import Answer
from veribayes.posterior.questions.effect_sizes import ratios, standardised
from veribayes.posterior.questions.quantities import validate

__all__ = ["Answer", "answer", "default_questions", "ratios", "standardised", "validate"]
