"""Other wordings of a caption, so that a model trained on few captions learns meanings and not strings.

They are used in training only. A prompt reaches the encoder exactly as it was typed.
"""

import random
import re

from stickgen.text import thesaurus

_FORMS = ("base", "third", "gerund", "past")


def _inflect(phrase: str, form: str) -> str:
    verb, space, rest = phrase.partition(" ")
    doubled = verb + verb[-1] if re.fullmatch(r"[^aeiou]+[aeiou][^aeiouwxy]", verb) else verb.removesuffix("e")
    third = "carries" if verb == "carry" else verb + ("es" if re.search(r"(sh|ch|ss|x|o)$", verb) else "s")
    forms = {"base": verb, "third": third, "gerund": doubled + "ing", "past": thesaurus.PAST.get(verb, doubled + "ed")}
    return forms[form] + space + rest


def _any_of(phrases: dict[str, list[str]]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


_VERB_GROUPS = {_inflect(verb, form): group for group in thesaurus.VERBS for verb in group for form in _FORMS}
_WORD_GROUPS = {word: group for group in thesaurus.WORDS for word in group[:2]}
_VERB = re.compile(rf"\b(?:{_any_of(_VERB_GROUPS)})\b")
_WORD = re.compile(rf"\b(?:{_any_of(_WORD_GROUPS)})\b")
_SUBJECT = re.compile(r"(?:(?:an?|the) (?P<kind>(?:[\w-]+ ){0,2}?)(?:person|figure)|someone|somebody) (?:is )?")
_OTHER_SUBJECT = re.compile(r"(?:an?|the|he|she|they|man|woman|person)\b")
_OBJECT = re.compile(r" (?:the|his|her|their|both|one|two|a|left|right)\b")
_BEFORE_NOUN = re.compile(r"\b(?:an?|the|at|in) (?:[\w-]+ )?$")
_OWNER = re.compile(r"\b(?:the|his|her|their) (?=(?:left|right) (?:hand|arm|foot|leg|knee))")
_DIRECTION = re.compile(r"\b(?:to the )?(left|right)(?=$|[,.;]| and| then)")
_DIRECTIONS = ("{}", "to the {}", "to their {}", "towards the {}", "{}wards", "to the {} side", "to the {}-hand side")
_LIMB = r"(?:(?:the|his|her|their) (?:left|right)|both) (?:hand|arm|foot|feet|leg|knee)s?"
_ON_LIMB = re.compile(rf"(?P<verb>{_VERB.pattern}) (?:with |on )?(?P<limb>{_LIMB})\b")
_FILLER = re.compile(r"\b(?:an?|the|is|will|to) ")


def action_of(caption: str) -> str:
    """The first known movement that a caption names, or "other"."""
    found = _VERB.search(caption.lower())
    return _VERB_GROUPS[found[0]][0] if found else "other"


def rewordings(caption: str, count: int) -> list[str]:
    """Up to `count` distinct other wordings, the same ones every time."""
    rng, found = random.Random(caption), {caption: None}
    for _ in range(3 * count):
        if len(found) <= count:
            found[_reworded(caption.lower().rstrip("."), rng)] = None
    return list(found)[1:]


def _reworded(text: str, rng: random.Random) -> str:
    if " - " in text and rng.random() < 0.3:  # People ask for "a dance", not "dance - arabesque, pirouette".
        text = text.partition(" - ")[0]
    subject = _SUBJECT.match(text)
    if subject or not _OTHER_SUBJECT.match(text):
        form = rng.choices(_FORMS, weights=(1, 5, 3, 1))[0]
        who = _subject(subject["kind"] if subject else None, form, rng)
        text = text[subject.end() if subject else 0 :]
    else:
        form, who = "third", ""
    on_limb = _ON_LIMB.fullmatch(text)
    if on_limb and rng.random() < 0.55:
        text = _about_limb(who, on_limb, form, bool(subject and subject["kind"]), rng)
    else:
        text = f"{who} {_VERB.sub(lambda m: _other_verb(m, form, rng), text)}"
    text = _OWNER.sub(lambda _: rng.choice(thesaurus.OWNERS) + " ", text)
    text = _DIRECTION.sub(lambda m: rng.choice(_DIRECTIONS).format(m[1]), text)
    text = _WORD.sub(lambda m: rng.choice(_WORD_GROUPS[m[0]]) if rng.random() < 0.6 else m[0], text)
    if rng.random() < 0.4:
        text = rng.choice(("{0} {1}", "{0} {1}", "{1}, {0}")).format(text, rng.choice(thesaurus.SCENES))
    if rng.random() < 0.1:
        text = f"{rng.choice(thesaurus.OPENINGS)} {text}"
    if rng.random() < 0.1:
        text = _FILLER.sub("", text)
    text = re.sub(r"\ban? (?=(\w))", lambda m: "an " if m[1] in "aeiou" else "a ", text)
    return " ".join(text.split()) + ("." if rng.random() < 0.2 else "")


def _about_limb(who: str, found: re.Match[str], form: str, needs_subject: bool, rng: random.Random) -> str:
    """Another shape for a sentence such as "raises the left hand"."""
    action, limb = _VERB_GROUPS[found["verb"]][0], found["limb"]
    if action in thesaurus.WITH_LIMB and rng.random() < 0.65:
        return f"{who} {_inflect(rng.choice(thesaurus.WITH_LIMB[action]), form).format(limb)}"
    doing = _inflect(action, "gerund")
    shapes = (f"a {action} of {limb}", f"{doing} of {limb}", f"{limb} {action}", f"{limb} {doing}")
    if needs_subject or rng.random() < 0.2:
        return f"using {limb}, {who} {_inflect(action, form)}"
    return rng.choice(shapes)


def _subject(kind: str | None, form: str, rng: random.Random) -> str:
    if not kind and (form == "base" or (form == "gerund" and rng.random() < 0.4)):
        return ""
    who = f"a {kind}{rng.choice(thesaurus.NOUNS)}" if kind else rng.choice(thesaurus.SUBJECTS)
    return who + (" is" if form == "gerund" and rng.random() < 0.6 else " will" if form == "base" else "")


def _other_verb(found: re.Match[str], form: str, rng: random.Random) -> str:
    group = _VERB_GROUPS[found[0]]
    if found[0] in group and _BEFORE_NOUN.search(found.string, 0, found.start()):
        return found[0]  # "At a fast pace" is no walk.
    if rng.random() < 0.35:
        return _inflect(next(verb for verb in group for was in _FORMS if _inflect(verb, was) == found[0]), form)
    verb = rng.choice(group)
    return _inflect(verb if _OBJECT.match(found.string, found.end()) else verb.removesuffix(" with"), form)
