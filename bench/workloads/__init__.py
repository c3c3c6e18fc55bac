"""The ways to put a server to work, from which the suites declare their cases."""
