"""Bounds on what a person may send, far above real use. docs/forms.md lists them."""

LINE_LENGTH = 1_000
TEXT_LENGTH = 20_000
NUMBER_DIGITS = 18
ROWS = 200
FILES_PER_FIELD = 20
FILE_BYTES = 20_000_000
FILE_NAME_LENGTH = 150
INPUTS = 5_000
TYPED_BYTES = 900_000
