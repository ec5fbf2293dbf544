"""Field definitions to WTForms classes; reading what people type; showing answers."""
