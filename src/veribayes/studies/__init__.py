"""Questions about a model beyond its posterior: learning, sensitivity, sweeps, calibration."""
