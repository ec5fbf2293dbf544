"""What Portal can be asked to do. One function is one transaction."""
