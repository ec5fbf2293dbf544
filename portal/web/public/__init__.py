"""Pages for people without an account: forms, tasks reached by a link, and status pages."""
