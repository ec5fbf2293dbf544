"""How a mail is worded, sent or kept. Each kind of mail is in portal.services.letters."""
