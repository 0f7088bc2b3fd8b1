"""What people write in a table's cells to mean yes and no, in lower case."""

TICKS = frozenset({"x", "✓", "✔", "√", "☑"})
YES = TICKS | {"1", "1.0", "yes", "y", "true", "t", "+", "present", "positive", "ja", "oui", "sí"}
NO = frozenset({"0", "0.0", "no", "n", "false", "f", "-", "absent", "negative", "nein", "non"})
