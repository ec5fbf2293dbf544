"""Mail, webhooks, documents and file storage: the outside world, never reached under a case's lock."""
