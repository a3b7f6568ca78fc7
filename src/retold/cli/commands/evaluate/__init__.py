"""retold evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from retold.cli.commands.evaluate import drift, neighbors, ranking
from retold.cli.job import run_job
from retold.cli.options import Output

evaluate = Typer(help="Score a result against the truth.", no_args_is_help=True)

Found = Annotated[Path, Argument(help="A study, or a table in the form of the gold.")]


def _score(kind: str, found: Path, gold: Path, output: Path | None) -> None:
    def work() -> None:
        from retold.api.evaluate import evaluate
        from retold.cli.output import emit
        from retold.tables.write import check_output

        check_output(output, [found, gold])
        emit(evaluate(kind, found, gold), output)

    run_job(work)


@evaluate.command()
def alignment(
    found: Annotated[Path, Argument(help="Passages, as `retold passages` writes them.")],
    gold: Annotated[Path, Argument(help="The true passages, with the same columns.")],
    output: Output = None,
) -> None:
    """Give PAN's precision, recall, granularity and plagdet of passages."""
    _score("alignment", found, gold, output)


@evaluate.command()
def memes(
    found: Found,
    gold: Annotated[Path, Argument(help="Columns meme, document; optionally start, end, origin.")],
    output: Output = None,
) -> None:
    """Give the precision and recall of memes, and the share with the right origin."""
    _score("memes", found, gold, output)


@evaluate.command()
def flow(
    found: Found,
    gold: Annotated[Path, Argument(help="Columns document, borrows_from; or id, parent.")],
    output: Output = None,
) -> None:
    """Give the precision and recall of flow edges, and how often the heaviest is true."""
    _score("flow", found, gold, output)


evaluate.command()(neighbors.neighbors)
evaluate.command()(ranking.ranking)
evaluate.command()(drift.drift)
