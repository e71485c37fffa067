"""NTU RGB+D's 120 action classes (Shahroudy et al. 2016, Liu et al. 2019), reworded to follow "a person"."""

_BY_TENS = """
drinks water|eats|brushes their teeth|brushes their hair|drops something|picks something up|throws something
|sits down|stands up from sitting|claps
|reads|writes|tears up paper|puts on a jacket|takes off a jacket|puts on a shoe|takes off a shoe|puts on glasses
|takes off glasses|puts on a hat
|takes off a hat|cheers|waves a hand|kicks something|reaches into a pocket|hops on one foot|jumps up
|makes a phone call|plays with a phone|types on a keyboard
|points at something|takes a selfie|checks their watch|rubs their hands together|nods or bows|shakes their head
|wipes their face|salutes|puts their palms together|crosses their hands in front to say stop
|sneezes or coughs|staggers|falls down|touches their head in pain|touches their chest in pain
|touches their back in pain|touches their neck in pain|retches|fans themselves|punches or slaps someone
|kicks someone|pushes someone|pats someone on the back|points at someone|hugs someone|gives something to someone
|reaches into someone's pocket|shakes hands|walks towards someone|walks away from someone
|puts on headphones|takes off headphones|shoots a basketball|bounces a ball|swings a tennis racket
|juggles a table tennis ball|makes a hushing sign|flicks their hair|gives a thumbs up|gives a thumbs down
|makes an OK sign|makes a victory sign|staples a book|counts money|cuts their nails|cuts paper with scissors
|snaps their fingers|opens a bottle|sniffs something|squats down
|tosses a coin|folds paper|crumples paper into a ball|plays with a puzzle cube|puts cream on their face
|puts cream on the back of a hand|puts on a bag|takes off a bag|puts something into a bag|takes something out of a bag
|opens a box|moves a heavy object|shakes a fist|throws a hat in the air|puts both hands up|crosses their arms
|circles their arms|swings their arms|runs on the spot|does butt kicks
|does cross toe touches|kicks to the side|yawns|stretches|blows their nose|hits someone with something
|wields a knife at someone|knocks someone over|grabs something from someone|shoots a gun at someone
|steps on someone's foot|gives a high five|raises a toast and drinks|carries something with someone
|takes a photo of someone|follows someone|whispers in someone's ear|exchanges things with someone
|helps someone to walk|plays rock paper scissors
"""
NTU_ACTIONS = dict(enumerate(_BY_TENS.replace("\n", "").split("|"), 1))
