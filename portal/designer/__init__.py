"""The browser designer. It edits the workflow’s YAML file, and nothing below it imports it."""
