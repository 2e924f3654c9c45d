"""Build engine queries as values. Users' text only ever goes where the engine reads it as plain words."""
