"""Other tools on crcdash's benchmarks. Each `run_` script runs in an environment of its own."""
