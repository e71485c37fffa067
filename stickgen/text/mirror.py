"""The caption of a clip's mirror image."""

import re

_SIDE = re.compile(r"(?<![a-z])(left|right)(?=(?:wards?|most|hand(?:ed)?)?(?![a-z]))", re.IGNORECASE)
_ROTATION = re.compile(r"(?<![a-z])((?:counter|anti)[- ]?)?(clock[- ]?wise)", re.IGNORECASE)


def mirror_caption(caption: str) -> str:
    caption = _SIDE.sub(lambda m: _cased("right" if m[1].lower() == "left" else "left", m[0]), caption)
    return _ROTATION.sub(lambda m: _cased("clockwise" if m[1] else "counterclockwise", m[0]), caption)


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.capitalize() if like[0].isupper() else word
