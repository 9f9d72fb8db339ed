"""Reading and exporting the table inside a word-based or phrase-based model."""

from pathlib import Path

from mtlab.core.errors import MtlabError
from mtlab.core.vocab import split_tokens
from mtlab.decode.decoder import Decoder
from mtlab.decode.loglinear import LogLinear
from mtlab.decode.moses import export_moses
from mtlab.experiment.model import Model
from mtlab.text.files import PathLike, read_text
from mtlab.tune.rescoring import Rescorer


def decoder_of(model: Model) -> LogLinear:
    own = model.translator
    decoder = own.decoder if isinstance(own, Rescorer) else own
    if not isinstance(decoder, LogLinear):
        raise MtlabError("This needs a word-based or phrase-based model.")
    return decoder


def look_up(model: Model, phrase: str) -> list[tuple[str, list[float]]]:
    """A phrase's translations and their scores. Spaces in it may mark the table's own tokens."""
    decoder = decoder_of(model)
    (line,) = read_text([phrase]).lines
    tokenized = split_tokens(model.source_style.to_tokens([line])[0])
    return decoder.look_up(split_tokens(line)) or decoder.look_up(tokenized)


def export(model: Model, folder: PathLike) -> None:
    """Write `moses.ini` and its tables into a new or empty folder."""
    decoder, folder = model.translator, Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MtlabError(f"{folder} is not empty. Choose another output.")
    if type(decoder) is not Decoder or not decoder.table.targets.lengths.all():
        raise MtlabError("Moses cannot run this. Export a phrase-based model with no neural part.")
    export_moses(decoder, folder)
