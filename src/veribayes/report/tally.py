"""The one line that sums up a run's checks."""

from collections import Counter

from veribayes.errors import counted

_NOT_PASSED = {"fail": "failed", "warn": "with the verdict `warn`", "unverified": "unverified"}


def totals(verdicts: Counter[str], warnings: int) -> str:
    """Such as "10 of 10 passed; no model warnings."."""
    checks = [f"{verdicts['pass']} of {verdicts.total()} passed"]
    checks += [f"{verdicts[key]} {words}" for key, words in _NOT_PASSED.items() if verdicts[key]]
    doubts = counted(warnings, "model warning") if warnings else "no model warnings"
    return f"{', '.join(checks) if verdicts else 'Nothing was sampled'}; {doubts}."
