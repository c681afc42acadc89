"""Frozen pydantic models: the one definition of the config."""
