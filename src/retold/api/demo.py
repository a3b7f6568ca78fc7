"""Trace an invented news cycle."""

import os

from retold.api.study import Study
from retold.api.trace import trace
from retold.evaluation.flow import score_flow
from retold.evaluation.memes import score_memes
from retold.evaluation.planted import plant_news
from retold.runtime.arguments import checked
from retold.runtime.progress import note


@checked
def demo(
    output: str | os.PathLike[str] = "retold-demo",
    *,
    documents: int = 3000,
    mutation: float = 0.15,
    seed: int = 0,
    threads: int | None = None,
) -> Study:
    """Invent posts with planted memes, trace them into `output`, and note how well that went.

    Each copy of a meme changes the share `mutation` of its words.
    """
    news = plant_news(documents, mutation=mutation, seed=seed)
    note(
        f"This data is invented: {documents:,} posts from made-up outlets, with "
        f"{len(news.memes):,} planted memes. Each copy changes {mutation:.0%} of the words."
    )
    study = trace(news.documents, output, threads=threads)
    memes = score_memes(study.memes, study.mentions, news.mentions)
    flow = score_flow(study.flow, news.flow)
    note(
        f"Against what was planted: precision {memes.precision or 0:.1%}, "
        f"recall {memes.recall:.1%}, origin right {memes.origin:.1%}, "
        f"parent right {flow.heaviest:.1%}."
    )
    return study
