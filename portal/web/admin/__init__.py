"""Pages for staff who follow cases and run the site."""
