"""What the outbox does besides mail. Each module registers its handlers with @job."""
