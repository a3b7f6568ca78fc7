"""Words that are common although they are not short. A small corpus cannot show that."""

from functools import cache

import numpy as np
import polars as pl

from retold.memes.rewording.terms import STEM_LETTERS
from retold.runtime.arrays import Array
from retold.text.words import split_words

_WORDS = """
    about after again against also always another because been before being between both came come
    could does doing down during each even every from going good have here into just know last like
    made make many more most much must never next only other over people please really said same
    says should since some still such take than thank that their them then there these they thing
    think this those through time told under until very want well went were what when where which
    while will with without would your
    today tomorrow yesterday tonight morning evening night week month year
    monday tuesday wednesday thursday friday saturday sunday

    aber alle auch dass diese doch durch eine einem einen einer gegen haben hatte heute immer jetzt
    kann mehr nach nicht noch oder sagte schon sehr sein sich sind über unter wenn werden wird wurde

    alors après aussi avec avoir beaucoup bien cette comme dans depuis elle encore entre être fait
    leur mais même nous plus pour sans selon sont tous tout très vous

    ahora años como cuando desde dijo donde esta está este hasta mucho para pero porque según sobre
    también tiene todo todos mais muito não pela pelo quando
    alla anche come della degli delle essere nella perché questo questa sono stato

    более будет было были была если есть когда который может очень после сегодня также только чтобы
    этого этот
"""


@cache
def everyday_stems() -> Array:
    """Give the part of each word's terms by which they are counted."""
    return np.unique(split_words(pl.Series([_WORDS]), stem=STEM_LETTERS).hashes >> 8)
