"""Programs that measure Portal. docs/performance.md has their figures."""
