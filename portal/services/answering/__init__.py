"""A form before it is sent: drafts, files, what its holder may read, and why it is closed."""
