"""The engine: (definition, tokens, command, now) -> changes. Pure: no Flask, no SQL, no clock."""
