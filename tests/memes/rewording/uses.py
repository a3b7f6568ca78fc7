"""Sayings, as differently built sentences use them."""

LIPSTICK = (
    "You can put lipstick on a pig, but it is still a pig.",
    "Critics called the budget deal little more than lipstick on a hog.",
    "The rebranding is just lipstick on a pig and voters know it.",
    "Lipstick on a pig!",
    "My grandmother would have described this merger as putting lipstick on a hog.",
    "No amount of lipstick on a pig will make these numbers attractive to investors.",
    'Asked about the amendment, the senator shrugged and said it was "lipstick on a pig".',
    "New paint in the lobby while the roof leaks? Talk about lipstick on a hog.",
    "They spent nine months and four million dollars smearing lipstick on a pig, an auditor wrote.",
    "honestly the redesign feels like lipstick on a hog to me",
    "If the committee thinks lipstick on a pig counts as reform, it should think again.",
    "We refuse to put lipstick on a pig.",
)
HENHOUSE = (
    "Letting banks audit themselves is the fox guarding the henhouse.",
    "With a lobbyist running the agency, we have a wolf guarding the henhouse.",
    "Nobody wants a fox guarding the henhouse, least of all taxpayers.",
    "Her objection was simple: another fox guarding the henhouse would solve nothing.",
)
HAYSTACK = (
    "Finding one honest broker there was like hunting a needle in a haystack.",
    "Divers compared the search to a needle in a hayloft.",
    "That typo was a needle in a haystack, buried under ten thousand lines.",
)
UNRELATED = (
    "The ferry was delayed at the harbour in the morning.",
    "Wheat prices rose for a third week on dry weather.",
    "A violinist from Lisbon won the competition on Sunday.",
    "The library will close early during the renovation.",
    "Doctors urge older patients to get their vaccines.",
    "Our team lost in extra time after a doubtful penalty.",
    "Astronomers have photographed a distant comet.",
    "Simmer the onions in butter until they soften.",
    "The museum bought two paintings at an auction.",
    "Snow closed the mountain road for a day.",
    "She teaches chemistry at a school in the valley.",
    "Rents in the capital fell slightly last year.",
)
