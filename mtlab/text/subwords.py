"""Words as sequences of pieces, learnt by SentencePiece."""

import io
from collections.abc import Sequence

import sentencepiece

WORD_START = "\u2581"


def learn_pieces(words: Sequence[str], counts: Sequence[int], size: int) -> bytes:
    """A model of at most `size` pieces, or of the characters alone if there are more of those."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in zip(words, counts, strict=True)),
        input_format="tsv",
        model_writer=model,
        vocab_size=max(size, len(set("".join(words))) + 8),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",  # the tokeniser has done that
        split_by_unicode_script=False,
        split_by_number=False,
        max_sentence_length=1 << 20,
        bos_id=-1,
        eos_id=-1,
        unk_piece="<unknown piece>",  # no word has a space, so no word is reserved
        num_threads=1,  # so that its sums do not depend on the machine
        minloglevel=2,
    )
    return model.getvalue()


class Pieces:
    def __init__(self, model: bytes) -> None:
        self.model = model
        try:
            self._processor = sentencepiece.SentencePieceProcessor()
            self._processor.LoadFromSerializedProto(model)
        except (RuntimeError, OSError) as error:
            raise ValueError("its subword model cannot be read") from error

    def split(self, words: Sequence[str]) -> list[list[str]]:
        """Each word's pieces. The first begins with WORD_START."""
        pieces: list[list[str]] = self._processor.encode(list(words), out_type=str, num_threads=1)
        return [own or [WORD_START] for own in pieces]
