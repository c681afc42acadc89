"""A library call leaves its caller's process as it found it. Each test has a fresh one."""

import os
import subprocess
import sys

import pytest
from support import IRIS

from veribayes.storage.caches import cache_folder

START = f"""
import os, sys
environment = dict(os.environ)
import veribayes as vb
model = vb.Model("petal_width ~ petal_length", {str(IRIS)!r})
"""


def python(script, **environment):
    command = [sys.executable, "-c", START + script]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_fit_leaves_no_trace_and_skips_the_slow_imports():
    python("""
draws = model.fit(1)
assert not {"arviz", "nutpie", "pymc", "matplotlib"} & set(sys.modules)
model.check(draws)
assert dict(os.environ) == environment, set(os.environ.items()) ^ set(environment.items())
import numba, arviz, nutpie
assert numba.config.CACHE_DIR == environment.get("NUMBA_CACHE_DIR", "")
assert sys.modules["nutpie.sample"].arviz is arviz and arviz.from_dict
assert model.fit(1).posterior.equals(draws.posterior)
""")


@pytest.mark.slow
def test_a_first_fit_in_a_users_model_in_single_precision_from_four_threads(tmp_path):
    script = """
import pymc as pm, pytensor
from concurrent.futures import ThreadPoolExecutor
def fit(seed):
    with pm.Model() as theirs:
        draws = model.fit(seed)
    assert not theirs.named_vars
    return draws
fits = list(ThreadPoolExecutor(4).map(fit, [1] * 4))
assert all(draws.posterior.equals(fits[0].posterior) for draws in fits)
assert model.check(fits[0]).verdict == "pass"
assert pytensor.config.floatX == "float32"
"""
    python(script, VERIBAYES_CACHE=str(tmp_path), PYTENSOR_FLAGS="floatX=float32")


@pytest.mark.slow
def test_a_truncated_cache_is_compiled_again(tmp_path):
    script = "print(float(model.fit(1).posterior['sigma'].mean()))"
    expected = python(script)
    for path in cache_folder().rglob("*.nb[ic]"):
        copy = tmp_path / path.relative_to(cache_folder())
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert python(script, VERIBAYES_CACHE=str(tmp_path)) == expected


def test_an_interrupt_stops_the_chains():
    python("""
import signal, threading, time
model.fit(1)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    model.fit(1, draws=500_000, cores=1)
except KeyboardInterrupt as error:
    kept = error  # as a notebook does
time.sleep(0.3)
before = time.process_time()
time.sleep(1)
assert kept and time.process_time() - before < 0.05
""")


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_one_allowed_core_is_one_core():
    python("""
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
from veribayes.sampling.nuts import _available_cores
assert _available_cores() == 1
""")
