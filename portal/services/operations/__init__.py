"""Running an installation: setting it up, its tenants and their look, backups and health."""
