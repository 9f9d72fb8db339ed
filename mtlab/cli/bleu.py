import json

import click

from mtlab.cli.common import PATH, common, emit, items, show


@click.command()
@click.argument("hypotheses", nargs=-1, required=True, type=PATH)
@click.option("-r", "--reference", "references", multiple=True, required=True, type=PATH)
@click.option("--tokenize", help="13a, none, char, intl, zh or ja-mecab. Default: by language.")
@click.option("--lang", help="The references' language. Default: told from their script.")
@click.option("--lowercase", is_flag=True)
@click.option("--metrics", default="bleu", help="Add chrf or ter, as in bleu,chrf,ter.")
@click.option("--json", "as_json", is_flag=True, help="Print unrounded scores as JSON.")
@common
def command(
    hypotheses: tuple[str, ...],
    references: tuple[str, ...],
    tokenize: str | None,
    lang: str | None,
    lowercase: bool,
    metrics: str,
    as_json: bool,
    encoding: str,
    seed: int,
) -> None:
    """The first of the HYPOTHESES files is the baseline. Repeat -r for several references."""
    from mtlab.metrics.evaluate import evaluate

    evaluation = evaluate(
        hypotheses,
        references,
        tokenize=tokenize,
        language=lang,
        lowercase=lowercase,
        metrics=items(metrics.lower()),
        encoding=encoding,
        seed=seed,
    )
    if as_json:
        emit([json.dumps(evaluation.as_json(), indent=2, ensure_ascii=False)])
    else:
        from mtlab.report.terminal import score_table

        show(score_table(evaluation))
