"""What an applicant does after sending: follow the request, get a receipt or a new link, withdraw."""
