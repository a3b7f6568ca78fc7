"""The words and sentence patterns of the invented news cycle."""

from itertools import product


def _invent(*syllables: str) -> str:
    return " ".join("".join(parts) for parts in product(*map(str.split, syllables)))


# Any word of a class fits wherever the class stands, so a changed sentence still reads.
WORD_CLASSES = {
    "people": """bakers dockers nurses teachers farmers tenants students pensioners engineers
        shopkeepers commuters councillors inspectors auditors anglers cyclists parents pilots
        miners weavers brewers librarians surveyors drivers ferrymen gardeners painters printers
        builders plumbers traders landlords doctors judges clerks porters rangers shepherds
        sailors masons grocers tailors musicians architects chemists volunteers wardens couriers
        beekeepers carpenters electricians firefighters historians hoteliers mechanics midwives
        millers organisers planners potters researchers residents villagers waiters""",
    "mood": """weary angry hopeful retired local striking anxious cautious defiant puzzled young
        veteran rival furious cheerful sceptical loyal worried restless stubborn patient
        visiting unpaid outspoken prominent impatient nervous proud startled thrifty wary
        grateful determined disappointed exhausted frustrated relieved baffled elderly
        independent reluctant senior suspicious upbeat uneasy vocal watchful jubilant""",
    "quality": """costly delayed revised secret modest ambitious unpopular overdue temporary
        disputed generous hasty original controversial ageing flawed popular sweeping annual
        expanded fragile neglected promised troubled unfinished wasteful bold careful confusing
        curious daring experimental forgotten improved lavish leaked long-running makeshift
        narrow outdated permanent radical risky rushed sensible simplified stalled strict
        unusual vague voluntary weekly winter summer""",
    "topic": """harbour tram bridge library school hospital market ferry railway orchard quarry
        reservoir lighthouse museum stadium theatre canal airport housing parking water timber
        fishing farming recycling heating lighting drainage tunnel park clinic nursery festival
        pension bus forest vineyard windmill seawall playground observatory bakery shipyard
        cinema college dairy flood garden highway island laundry meadow postal river salt
        telephone tourism traffic warehouse wool""",
    "thing": """plan budget levy contract timetable survey report permit subsidy scheme audit
        inquiry merger lease charter tariff fund proposal review closure expansion repair
        licence ballot grant loan project rule treaty ban bill blueprint campaign deal decree
        estimate fee forecast guarantee inspection mandate map overhaul petition pledge policy
        programme quota rebate reform register sale settlement strategy study tender trial
        upgrade""",
    "did": """rejected praised questioned backed delayed criticised welcomed examined defended
        challenged approved blocked debated demanded dismissed endorsed funded ignored mocked
        opposed postponed proposed published reopened reviewed reworked scrapped signed studied
        supported suspended unveiled abandoned accepted amended attacked cancelled championed
        condemned discussed drafted explained extended inspected outlined queried rescued
        revived shelved trimmed""",
    "do": """ruin rescue replace outlast bankrupt transform delay undermine double cripple revive
        swallow eclipse derail protect weaken strengthen finance sink unlock reshape threaten
        secure overturn halve haunt complicate decide doom justify outweigh paralyse repay
        shrink stall sustain topple unsettle wreck""",
    "how": """quietly openly firmly briefly finally narrowly promptly publicly reluctantly sharply
        swiftly warmly formally jointly loudly politely repeatedly suddenly unexpectedly
        bluntly calmly eagerly flatly gladly grudgingly hastily privately proudly rightly
        simply""",
    "surely": """surely soon never eventually certainly probably slowly quickly ultimately
        inevitably gradually hardly easily utterly someday completely""",
    "will": "will could may might must should would can",
    "the": "the another that this one their every our",
    "from": "from in near around outside across beyond throughout",
    "while": "while after before because although once whereas since as until but and",
    "over": "over despite amid alongside following without under during",
    "said": "said warned insisted argued claimed declared wrote added",
    "day": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "number": " ".join(map(str, range(12, 990))),
    "first": """Ada Bram Cleo Dara Emil Faye Gus Hana Ivo Juno Kit Lena Milo Nora Otto Pia Quin
        Rosa Sven Tess Uma Vera Wim Xena Yuri Zora Arlo Bea Cato Dina Ezra Fern Gil Hugo Ines
        Joss Kaia Leif Mina Nils""",
    "name": _invent(
        "Ab Bel Cor Dun Esk Fal Gar Hol Ist Jor Kes Lum Mav Nev Orl Pel Quar Ros Sul Tav Ul Vor",
        "a e i o u an en in on ar er or al el il",
        "by dal fen gast holt kin lo mar nix pool quist rud sey tov vane wen zak",
    ),
    "place": _invent(
        "Ash Brin Cal Dov El Fen Glim Har Ing Kel Lan Mel Nor Os Pav Ryd Sel Tor Wex Yar Zel",
        "a e i o er en in ing el is ow ar",
        "bury combe dale ford gate haven holm marsh mere mouth ness port stead ton vale wick",
    ),
}

# A word that names no class stands as it is. Those are few, since unrelated posts share them.
REPORTS = (
    "mood people from place how did the quality topic thing on day",
    "first name did the quality topic thing , while number mood people from place did theirs",
    "number people from place did the topic thing over the quality topic thing",
    "on day , mood people how did the quality thing for place's topic thing",
    "place's quality topic thing was how did by first name and number people",
    "first name , who did place's topic thing , how did the quality thing",
    "over the quality topic thing , people from place how did name's thing",
    "the quality topic thing from place will surely do name's topic thing , people said",
    "while mood people did the topic thing , first name how did place's quality thing",
    "name's mood people did number quality changes to place's topic thing",
)
SAYINGS = (
    "place's quality topic thing will surely do the topic thing that number mood people "
    "from place how did",
    "first name how did the quality topic thing , while mood people from place did "
    "name's quality topic thing",
    "the quality topic thing will do place's mood people , while name's topic thing "
    "will surely do the quality thing",
    "number mood people from place how did the topic thing , and first name will surely do "
    "place's quality topic thing",
    "while name's quality topic thing will do place , mood people from place how did "
    "the quality topic thing over number mood people",
)
HEADLINES = ("place people did quality topic thing", "name did topic thing from place")
CUES = ("first name said", "place's mood people said", "first name from place said")

MASTHEADS = ("Courier", "Gazette", "Herald", "Observer", "Dispatch", "Ledger", "Post", "Bulletin")
FOOTERS = (
    "Subscribe to the {outlet} today and get every story delivered to your door each morning.",
    "Copyright the {outlet}. No part of this article may be reproduced without written permission.",
    "Have you spotted a mistake? Write to the readers' editor of the {outlet} and we will mend it.",
    "The {outlet} is owned by its readers, and takes no money from parties or their donors.",
)
