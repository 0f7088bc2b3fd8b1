"""Which Chinese characters are rare, so that of twins such as 口 and 囗 the usual one wins."""

import unicodedata

from mottle.ink.strokes import Label

# The first level of each standard lists the simplified or traditional characters in common use.
_COMMON = {"gb2312": (b"\xb0\xa1", b"\xd7\xf9"), "big5": (b"\xa4\x40", b"\xc6\x7e")}


def is_rare(label: Label) -> bool:
    """No other kind of symbol is."""
    if not isinstance(label, str) or len(label) != 1:
        return False
    return unicodedata.name(label, "").startswith(("CJK", "KANGXI")) and not any(
        first <= label.encode(standard, "ignore") <= last
        for standard, (first, last) in _COMMON.items()
    )
