"""The user's own workload: --setup, --query and --script."""
