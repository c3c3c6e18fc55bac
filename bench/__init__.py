"""Measures stock PostgreSQL against patched.  See README.md."""
