"""What the conformance runner and gpu-check run. Nothing in the package needs it."""
