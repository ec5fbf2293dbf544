"""The workflow file: its format, its expressions and its graph. Pure: no Flask, no SQL, no clock."""
