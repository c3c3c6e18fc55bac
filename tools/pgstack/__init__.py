"""Turns this repository into a patched PostgreSQL tree, and builds, runs and tests it."""
