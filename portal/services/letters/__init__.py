"""Every mail that Portal sends. Each module registers its own with @letter."""
