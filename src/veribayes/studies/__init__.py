"""Beyond one posterior: comparison, averaging, sensitivity, sweeps, calibration."""
