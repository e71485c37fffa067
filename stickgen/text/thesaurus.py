"""English words for movement that mean about the same. The first of a verb's group names the action."""

VERBS = [
    group.split("|")
    for group in (
        "walk|stroll|stride|pace|amble|take a walk|take steps|wander|saunter|go on foot|go for a walk",
        "run|jog|sprint|dash|race|rush|go for a run|bolt|charge|dart|break into a run|speed",
        "turn|veer|curve|bear|swing round|make a turn|change direction|head off|take a turn|steer|arc|round a corner",
        "jump|leap|spring|bound",
        "hop|bounce",
        "raise|lift|put up|hold up|bring up|elevate|lift up|raise up|stick up|reach up with|hoist",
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
        "both|the two|both of their|both his|both her|two|his|her|their|the left and right|the right and left",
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

# What an action does to a limb, {}, said without the action's own verb or with more than it.
WITH_LIMB = {
    action: phrases.split("|")
    for action, phrases in {
        "raise": "put {} up|bring {} up|hold {} high|lift {} into the air|move {} upwards|raise {} overhead|get {} up",
        "lower": "put {} down|bring {} down|let {} drop|move {} downwards",
        "wave": "move {} from side to side|swing {} back and forth in greeting|signal with {}|say goodbye with {}"
        "|flap {} about|wave {} at someone|wiggle {} to say hello|shake {} in farewell",
        "kick": "strike out with {}|thrust {} out|lash out with {}",
        "punch": "hit out with {}|drive {} forward|land a blow with {}",
        "stretch": "hold {} out|reach out with {}|straighten {}",
        "swing": "move {} to and fro|sweep {} through the air",
        "bend": "flex {}|fold {} in",
        "point": "aim {} at something|indicate with {}",
        "hop": "jump on {}|bounce on {}",
        "balance": "stand on {}|hold steady on {}",
    }.items()
}

NOUNS = ("person", "figure", "character", "human", "individual", "stick figure")
_PEOPLE = (
    "man", "woman", "guy", "girl", "boy", "lady", "avatar", "actor", "model", "student", "teacher", "worker",
    "tourist", "neighbour", "visitor", "player", "subject", "customer", "stranger", "performer", "commuter", "doctor",
    "hero", "passer-by",
)  # fmt: skip
SUBJECTS = (
    *(f"{article} {noun}" for article in ("a", "the") for noun in (*NOUNS, *_PEOPLE)),
    *("someone", "somebody", "he", "she", "a person", "a man", "a woman") * 4,
)
OWNERS = ("the", "his", "her", "their", "its", "your", "one", "just the", "only their", "")
OPENINGS = ("an animation of", "in this clip", "show me", "here", "we see how", "please animate:", "motion:", "next,")
# These name no movement, so that a model learns to pass over a prompt's scenery.
SCENES = (
    "for a moment", "for a while", "now", "in a room", "in the scene", "as we watch", "in the park", "on the street",
    "at the station", "in a corridor", "on a stage", "at school", "in the office", "on the beach", "in a field",
    "at the airport", "in the garden", "at a party", "near a car", "beside the road", "by the door",
    "in front of a crowd", "in the rain", "at night", "on a sunny morning", "after work", "with a smile",
    "without a word", "as a friend looks on", "because it is time", "when asked to", "to get it done", "as usual",
    "while the others wait", "for the camera", "in a video game", "before the train comes", "on hearing a noise",
)  # fmt: skip

PAST = {
    "go": "went", "take": "took", "run": "ran", "stride": "strode", "bear": "bore", "swing": "swung", "make": "made",
    "spring": "sprang", "put": "put", "hold": "held", "bring": "brought", "stick": "stuck", "give": "gave",
    "say": "said", "throw": "threw", "strike": "struck", "do": "did", "bend": "bent", "kneel": "knelt", "get": "got",
    "sit": "sat", "stand": "stood", "rise": "rose", "come": "came", "spin": "spun", "creep": "crept", "fall": "fell",
    "fling": "flung", "catch": "caught", "carry": "carried", "shake": "shook", "hang": "hung", "keep": "kept",
    "drink": "drank", "break": "broke", "speed": "sped", "let": "let", "hit": "hit", "thrust": "thrust",
    "drive": "drove", "sweep": "swept",
}  # fmt: skip
