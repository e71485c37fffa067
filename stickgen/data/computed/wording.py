"""Put events into varied English. The vocabulary names movements of the body, and no objects or purposes."""

import random
import re

from stickgen.data.computed.events import Event

# Alternatives are split by |, and each starts with its verb. {side} is left or right, {way} the sense of a turn
# seen from above, and {arm}, {hand}, {leg}, {foot} and {knee} a limb or both.
_GAITS = {
    "walk": "walk|walk|walk|stride|stroll|move|take several steps",
    "run": "run|run|jog|dash",
    "step": "take one step|take a small step|move a little",
    "walk low": "creep|crouch and walk|stoop and move|walk hunched over|sneak low",
    "crawl": "crawl|crawl|move on all fours",
}
_WAYS = {
    "forward": "forward|forward|forwards|ahead|straight ahead|in a straight line|",
    "back": "backward|backwards|backwards|in reverse",
    "sideways": "sideways to the {side}|to {their} {side} side|sideways, going {side}|laterally to {their} {side}",
    "turning": "and turn {side}|ahead and turn to the {side}|around a corner to the {side}|and curve to {their} {side}",
    "arc": "in a half circle to the {side}|in a {way} arc|in a u shape, turning {side}",
    "circle": "in a circle to the {side}|{way} in a circle|around in a {way} loop|a full circle {way}|in a circle",
    "return": "back|back again|back to the start|the other way",
}
PHRASES = {
    **{
        f"{gait} {way}": "|".join(f"{verb} {words}" for verb in verbs.split("|") for words in ways.split("|"))
        for gait, verbs in _GAITS.items()
        for way, ways in _WAYS.items()
    },
    "walk sideways": "walk sideways to the {side}|sidestep to {their} {side}|step to the {side} side"
    "|shuffle to the {side}|take side steps to the {side}|move sideways to {their} {side}",
    "ascend": "climb up|walk up some steps|go up|step up onto something",
    "descend": "climb down|walk down some steps|go down|step down from something",
    "stop": "stop|come to a halt|stand still|pause",
    "turn": "turn {side}|turn to the {side}|turn to face {their} {side}|pivot {side}",
    "about-turn": "turn around|turn around|turn around to the {side}|turn to face the other way|do a half turn",
    "spin": "spin|spin {way}|turn all the way around|twirl in place|rotate a full turn to the {side}|spin around",
    "jump up": "jump|jump up|jump in place|leap into the air|jump on the spot|spring upward",
    "jump forward": "jump forward|leap forward|jump ahead|spring forwards|leap",
    "jump back": "jump backward|leap back|hop backwards",
    "jump sideways": "jump to the {side}|leap sideways to {their} {side}|hop to the {side} side",
    "jump turning": "jump and turn {side}|jump with a spin|leap and twist {way} in the air",
    "hop": "hop on {foot}|hop on {leg}|hop on one leg|bounce on a single foot|jump on {foot}",
    "inverted": "turn upside down|flip over|go head over heels",
    "lying": "lie on the floor|lie on the ground",
    "become lying": "lie down|get down flat on the ground",
    "all fours": "stay on all fours|rest with hands on the floor",
    "become all fours": "get down on all fours|put both hands on the ground",
    "sitting": "sit|stay seated|remain sitting",
    "become sitting": "sit down|sit down|take a seat|lower into a seat",
    "kneeling": "kneel|stay kneeling",
    "become kneeling": "kneel down|drop to a knee",
    "crouching": "stay crouched|hold a squat|stay low with bent knees",
    "become crouching": "crouch down|squat|squat down|bend {their} knees deeply|duck low",
    "bent": "stay bent over|lean over",
    "become bent": "bend over|bend down|lean forward|bend at the waist|stoop",
    "rise": "stand up|get up|rise|stand back up",
    "strike": "punch with {hand}|jab with {arm}|strike out with {arm}|thrust {arm} forward|punch",
    "wave": "wave {hand}|wave {arm}|wave using {hand}|swing {hand} from side to side in the air",
    "arm up and down": "move {arm} up and down|swing {arm} up and down|flap {arm}",
    "arm overhead": "raise {arm} overhead|lift {hand} high|reach up with {arm}|put {hand} up in the air"
    "|extend {arm} above the head",
    "arm head": "bring {hand} to {their} face|touch {their} head with {hand}|lift {hand} to {their} head",
    "arm out": "hold {arm} out to the side|raise {arm} sideways|extend {arm} outward",
    "arm ahead": "reach forward with {arm}|hold {arm} out in front|extend {arm} ahead",
    "arm raised": "raise {hand}|lift {arm}|hold {hand} up",
    "leg kick": "kick with {foot}|kick {leg} out|swing {leg} up in a kick|do a kick using {leg}|kick",
    "leg knee": "lift {knee}|raise {leg}|bring {knee} up",
    "leg held": "stand on {leg}|balance on {foot}|stand on one leg|keep one foot off the ground",
    "still": "stand still|stand in place|stay motionless|wait without moving",
    "sway": "sway in place|shift {their} weight|move {their} upper body",
    "gesture": "move {hand}|gesture with {hand}|stand and move {arm}",
}  # fmt: skip
DETAILS = {
    "slow": "slowly|at a slow pace|unhurriedly",
    "fast": "quickly|fast|at a brisk pace",
    "veering": "while veering {side}|with a slight turn to the {side}",
    "high": "high|with a lot of height",
    "and rise": "and stand back up|and come up again|and straighten up",
}
_COUNTS = {2: "twice|two times", 3: "three times|3 times", 4: "four times|several times"}
_MANY = "repeatedly|several times|again and again|many times"
_COUNTABLE = ("jump", "hop", "strike", "leg k", "become", "arm", "spin")
_ORDERS = ("{}, then {}", "{} and then {}", "{} then {}", "{} and {}", "{}, and after that {}", "{}, and next {}")
# Never "a person", which most typed prompts start with: a score on such a prompt is then no score on a training text.
_SUBJECTS = {
    "the person": "their", "this person": "their", "someone": "their", "person": "their", "somebody": "their",
    "a man": "his", "the man": "his", "a woman": "her", "a figure": "its", "the figure": "their",
}  # fmt: skip
_LIMBS = {"arm": "arms", "hand": "hands", "leg": "legs", "foot": "feet", "knee": "knees"}
_VERB = re.compile(r"(?:^|(?<=\band ))[a-z]+")


def sentence(events: list[Event], rng: random.Random) -> str:
    """One caption for the events, in their order. Details are sometimes left out, as people leave them out."""
    subject, their = rng.choice(list(_SUBJECTS.items()))
    gerund = len(events) == 1 and rng.random() < 0.25
    if gerund:
        subject = rng.choice((f"{subject} is", ""))
    text = _clause(events[0], their, gerund, rng)
    for event in events[1:]:
        text = in_order(text, _clause(event, their, gerund, rng), rng)
    return f"{subject} {text}".strip() + rng.choice(("", "", "."))


def in_order(first: str, second: str, rng: random.Random) -> str:
    return rng.choice(_ORDERS).format(first, second)


def without_subject(caption: str) -> str:
    return re.sub(r"^((an?|the|this) )?(person|man|woman|figure|someone|somebody) ", "", caption, flags=re.IGNORECASE)


def _clause(event: Event, their: str, gerund: bool, rng: random.Random) -> str:
    words = [_one_of(PHRASES[event.kind], rng)]
    words += [_one_of(DETAILS[detail], rng) for detail in event.details if rng.random() < 0.7]
    if event.count > 1 and event.kind.startswith(_COUNTABLE):
        words.append(_one_of(_COUNTS.get(event.count, _MANY), rng))
    text = _VERB.sub(lambda verb: _inflected(verb[0], gerund), " ".join(" ".join(words).split()))
    owner = rng.choice((their, "the"))
    limbs = {
        one: {"both": f"both {two}", "each": f"each {one}"}.get(event.side, f"{owner} {event.side} {one}")
        for one, two in _LIMBS.items()
    }
    way = rng.choice(("counterclockwise", "counter-clockwise") if event.side == "left" else ("clockwise",) * 2)
    text = text.format(side=event.side, way=way, their=their, **limbs)
    if event.alongside and rng.random() < 0.7:
        text += f" while {_clause(event.alongside, their, True, rng)}"
    return text


def _one_of(alternatives: str, rng: random.Random) -> str:
    return rng.choice(alternatives.split("|"))


def _inflected(verb: str, gerund: bool) -> str:
    """The third person or the gerund. Right for the verbs of this file, not for all of English."""
    if verb in ("again", "down"):  # "Again and again", "up and down".
        return verb
    if not gerund:
        return verb + ("es" if verb.endswith(("sh", "ch", "o")) else "s")
    if re.fullmatch(r"(side)?(squ|[^aeiou]+)[aeiou][^aeiouwy]", verb):
        return f"{verb}{verb[-1]}ing"
    return "lying" if verb == "lie" else f"{verb.removesuffix('e')}ing"
