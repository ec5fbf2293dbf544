"""What a tenant's cases share: counters, places, and the links between them."""
