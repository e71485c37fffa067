"""English words for movement that mean about the same. The first of a verb's group names the action."""

VERBS = [
    group.split("|")
    for group in (
        "walk|stroll|stride|pace|amble|take a walk|take steps|wander",
        "run|jog|sprint|dash|race|rush|go for a run",
        "turn|veer|curve|bear|swing round|make a turn|change direction|head off",
        "jump|leap|spring|bound",
        "hop|bounce",
        "raise|lift|put up|hold up|bring up|elevate|lift up|raise up|stick up|reach up with",
        "lower|bring down|put down",
        "wave|wave with|give a wave with|greet with|wave hello with|wave goodbye with|say hi with",
        "clap|applaud",
        "punch|jab|throw a punch|strike",
        "kick|do a kick|boot",
        "squat|crouch|do a squat|hunker down",
        "bow|take a bow",
        "bend|stoop|fold",
        "lean|tilt",
        "duck|dodge down",
        "kneel|get on the knees",
        "sit|take a seat",
        "stand up|get up|rise",
        "stop|halt|come to a stop",
        "spin|twirl|whirl|rotate",
        "dance|groove|do a dance",
        "stretch|extend|limber up",
        "climb|clamber|scale",
        "crawl|go on all fours",
        "sneak|creep|tiptoe",
        "march|parade",
        "limp|hobble",
        "stumble|stagger|trip",
        "fall|tumble|collapse",
        "throw|toss|hurl|fling",
        "catch|grab|snatch",
        "pick up|scoop up|collect",
        "carry|haul",
        "push|shove",
        "pull|tug|drag",
        "swing|sway",
        "shake|jiggle",
        "twist|swivel",
        "point|gesture",
        "hang|dangle",
        "balance|keep balance",
        "drink|sip",
        "wash|clean|scrub|wipe",
        "laugh|giggle|chuckle",
        "box|spar|shadowbox",
    )
]

WORDS = [
    group.split("|")
    for group in (
        "hand|arm",
        "hands|arms",
        "foot|leg",
        "feet|legs",
        "both|the two|both of their|both his|both her|two",
        "forward|forwards|ahead|straight ahead|straight|in a straight line|onward|along",
        "backward|backwards|in reverse",
        "sideways|to the side",
        "slowly|unhurriedly|at a slow pace",
        "quickly|fast|rapidly|briskly|at a fast pace",
        "slow|unhurried",
        "quick|rapid|brisk",
        "counterclockwise|anticlockwise",
        "elderly|old|aged",
        "youthful|young",
        "exhausted|tired|weary|worn out",
        "active|energetic|lively",
        "happy|cheerful|joyful",
        "sad|gloomy|dejected",
        "angry|furious",
        "drunk|tipsy",
        "repeatedly|again and again|several times",
        "and|then|and then|while|as well as",
    )
]

NOUNS = ("person", "figure", "character", "human", "individual", "stick figure")
SUBJECTS = (
    *(f"a {noun}" for noun in NOUNS),
    "someone", "somebody", "a man", "a woman", "the person", "the man", "the figure", "he", "she", "a guy",
)  # fmt: skip
OWNERS = ("the", "his", "her", "their", "its", "your", "one", "just the", "only their", "")
OPENINGS = ("an animation of", "in this clip", "show me", "here", "we see how")
CLOSINGS = ("for a moment", "for a while", "now", "in a room", "in the scene", "as we watch")

PAST = {
    "go": "went", "take": "took", "run": "ran", "stride": "strode", "bear": "bore", "swing": "swung", "make": "made",
    "spring": "sprang", "put": "put", "hold": "held", "bring": "brought", "stick": "stuck", "give": "gave",
    "say": "said", "throw": "threw", "strike": "struck", "do": "did", "bend": "bent", "kneel": "knelt", "get": "got",
    "sit": "sat", "stand": "stood", "rise": "rose", "come": "came", "spin": "spun", "creep": "crept", "fall": "fell",
    "fling": "flung", "catch": "caught", "carry": "carried", "shake": "shook", "hang": "hung", "keep": "kept",
    "drink": "drank",
}  # fmt: skip
