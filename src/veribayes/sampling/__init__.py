"""The PyMC model and its samplers. Nothing here calls the exact posterior."""

from veribayes.storage.caches import prepare_caches

prepare_caches()
