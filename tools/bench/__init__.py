"""Side-by-side benchmarks; run them with `tools/dev bench`."""

OURS = "nearstone"
