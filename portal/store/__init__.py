"""Models, migrations, transition(), the finder and the audit chain. All SQL lives here, and nothing here commits."""
