from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mtlab.align.names import MODELS, SYMMETRIZATIONS
from mtlab.cli.aer import gold_options
from mtlab.cli.common import (
    PATH,
    POSITIVE,
    checked_outputs,
    common,
    emit,
    items,
    memory_option,
    options,
    show,
)
from mtlab.core import clock, progress

if TYPE_CHECKING:
    from mtlab.align.api import Alignment
    from mtlab.align.training import Iteration
    from mtlab.core.bitext import Bitext
    from mtlab.core.links import Links
    from mtlab.text.link_files import Gold

_EXPORTS = {
    "posteriors": "Write each link with its probability, as i-j:p.",
    "scores": "Write each pair's log-likelihood per word, for filtering.",
    "dictionary": "Write a bilingual dictionary as TSV.",
    "a3": "Write the links in GIZA++'s A3 format.",
}
_TRACED_WORDS, _TRACED_TRANSLATIONS = 12, 4


def _iterations(context: click.Context, option: click.Parameter, text: str) -> dict[str, int]:
    try:
        return {name: int(count) for name, count in (item.split("=") for item in items(text))}
    except ValueError:
        raise click.BadParameter("write it as in ibm1=5,hmm=3") from None


@click.command()
@click.argument("source", type=PATH)
@click.argument("target", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, help="Where the links go. Default: stdout.")
@click.option("--model", type=click.Choice([*MODELS, "all"]), help="Default: agree.")
@click.option(
    "--symmetrize", type=click.Choice(SYMMETRIZATIONS), help="How the two directions combine."
)
@click.option("--iterations", default="", callback=_iterations, help="By stage: ibm1=5,hmm=3.")
@click.option("--keep-case", is_flag=True, help="Tell upper from lower case.")
@click.option("--save", type=PATH, help="Save the model in this folder.")
@click.option("--force", is_flag=True, help="Let --save replace another model.")
@click.option("--load", type=PATH, help="Use a saved aligner, or a neural model's attention.")
@click.option("--gold", type=PATH, help="Score the links against these.")
@gold_options
@options(*(click.option(f"--{name}", type=PATH, help=text) for name, text in _EXPORTS.items()))
@click.option("--show", "shown", type=POSITIVE, multiple=True, help="Draw this line's links.")
@click.option("--trace", is_flag=True, help="Show the translation table after each iteration.")
@memory_option
@common
def command(
    source: str, target: str | None, memory: float | None, encoding: str, **flags: Any
) -> None:
    """Links are zero-based i-j, source first, and count the files' own tokens.

    SOURCE alone holds lines of `source ||| target`, or two tab-separated columns. By default
    `agree` decodes its posteriors and the other models use grow-diag-final-and.
    `--model all --gold FILE` compares the models.
    """
    from mtlab.align.api import read_bitext
    from mtlab.core.memory import using_memory
    from mtlab.text.link_files import GoldFormat, read_gold

    _check(flags, source, target)
    form = GoldFormat(flags["one_based"], flags["transposed"], flags["wpt"], flags["skip"])
    gold = read_gold(flags["gold"], form, encoding) if flags["gold"] else None
    with using_memory(memory):
        bitext = read_bitext(source, target, encoding)
        if max(flags["shown"], default=0) > bitext.n_pairs:
            raise click.UsageError(f"--show takes a line from 1 to {bitext.n_pairs:,}.")
        if gold and flags["model"] == "all":
            _compare_models(bitext, gold, flags)
        elif _is_translator(flags["load"]):
            _report(bitext, _attended(bitext, flags), gold, flags)
        else:
            alignment = _align(bitext, flags["model"] or "agree", flags)
            _export(alignment, flags)
            _report(bitext, alignment.links, gold, flags)


def _check(flags: dict[str, Any], source: str, target: str | None) -> None:
    """Refuse before the work, not after it."""
    from mtlab.core.store import is_current, read_manifest

    asked = (flags[name] for name in ("output", *_EXPORTS))
    outputs = checked_outputs(asked, source, target, flags["gold"], flags["load"])
    if flags["load"] and any(flags[name] for name in ("model", "iterations", "keep_case", "trace")):
        raise click.UsageError("--load takes no --model, --iterations, --keep-case or --trace.")
    if flags["model"] == "all" and (not flags["gold"] or outputs or flags["save"]):
        raise click.UsageError("--model all only prints scores: give it --gold, and no outputs.")
    if flags["save"] and read_manifest(Path(flags["save"])) is None:
        is_current(Path(flags["save"]), "", replace=False)


def _align(bitext: "Bitext", model: str, flags: dict[str, Any]) -> "Alignment":
    from mtlab.align.api import align_words, load_aligner

    return align_words(
        bitext,
        model=load_aligner(flags["load"]) if flags["load"] else model,
        symmetrize=flags["symmetrize"],
        keep_case=flags["keep_case"],
        iterations=flags["iterations"],
        watch=_trace if flags["trace"] else lambda iteration: progress.note(str(iteration)),
    )


def _is_translator(folder: str | None) -> bool:
    from mtlab.align.api import KIND
    from mtlab.core.store import read_manifest

    manifest = read_manifest(Path(folder)) if folder else None
    return manifest is not None and manifest.kind != KIND


def _attended(bitext: "Bitext", flags: dict[str, Any]) -> "Links":
    from mtlab.experiment.attention import align_by_attention
    from mtlab.experiment.model import load

    for name in filter(flags.get, ("symmetrize", "save", *_EXPORTS)):
        raise click.UsageError(f"--{name} needs an alignment model, not a translation model.")
    return align_by_attention(load(flags["load"]), bitext)


def _export(alignment: "Alignment", flags: dict[str, Any]) -> None:
    from mtlab.align import exports

    writers = (
        exports.posterior_lines,
        exports.score_lines,
        exports.dictionary_lines,
        exports.a3_lines,
    )
    for name, lines in zip(_EXPORTS, writers, strict=True):
        if flags[name]:
            emit(lines(alignment), flags[name])
    if flags["save"]:
        alignment.save_model(flags["save"], flags["force"])


def _report(bitext: "Bitext", links: "Links", gold: "Gold | None", flags: dict[str, Any]) -> None:
    from mtlab.metrics.aer import score_links

    if flags["output"] or not flags["shown"]:
        emit(links.lines(), flags["output"])
    for line in flags["shown"]:
        from mtlab.report.terminal import alignment_grid

        show(alignment_grid(*bitext.words(line - 1), links.pair(line - 1)), "")
    if gold:
        click.echo(score_links(gold, links, flags["skip"]), err=not flags["output"])


def _compare_models(bitext: "Bitext", gold: "Gold", flags: dict[str, Any]) -> None:
    from mtlab.align.chains import CHAINS
    from mtlab.metrics.aer import score_links
    from mtlab.report.terminal import table_of

    rows = []
    for model, chain in CHAINS.items():
        own = {s.name: n for s in chain.steps if (n := flags["iterations"].get(s.name)) is not None}
        started = clock.now()
        links = _align(bitext, model, flags | {"iterations": own}).links
        seconds, score = clock.now() - started, score_links(gold, links, flags["skip"])
        rows.append(
            [model, *(f"{n:.1f}" for n in (score.aer, score.precision, score.recall, seconds))]
        )
    show(table_of(["Model", "AER", "Precision", "Recall", "Seconds"], rows))


def _trace(iteration: "Iteration") -> None:
    from mtlab.align.exports import best_translations
    from mtlab.report.terminal import labelled, plain

    table = best_translations(iteration, _TRACED_WORDS, _TRACED_TRANSLATIONS)
    rows = {word: "  ".join(f"{t} {p:.3f}" for t, p in row.items()) for word, row in table.items()}
    show(plain(str(iteration), "bold"), labelled(rows), "", stderr=True)
