"""Users' text, made safe to show."""


def printable(text: object) -> str:
    """`text` with control characters spelt out, so that it cannot steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))
