"""Who someone is and what they may do: accounts, signing in, roles, rights and API keys."""
