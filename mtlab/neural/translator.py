"""A trained network with its vocabularies, as a `Translator`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch

from mtlab.core.ragged import Ragged
from mtlab.core.store import Parts, checked_numbers
from mtlab.core.translator import Hypothesis
from mtlab.core.vocab import Vocab, split_tokens
from mtlab.neural.batching import padded
from mtlab.neural.devices import choose_device
from mtlab.neural.encdec import EncoderDecoder
from mtlab.neural.model import N_MARKS, UNK, SequenceModel, Sizes
from mtlab.neural.rnnsearch import RNNSearch
from mtlab.neural.search import Found, beam_search

ARCHITECTURES: dict[str, type[SequenceModel]] = {"encdec": EncoderDecoder, "rnnsearch": RNNSearch}
DEFAULT_BEAM = 5
_HYPOTHESES_PER_BATCH = 320


def network_ids(vocab: Vocab, lines: Sequence[str]) -> Ragged:
    """Word ids as the network sees them: after its marks, and UNK outside the vocabulary."""
    ids = vocab.encode(lines, unknown=UNK - N_MARKS)
    return Ragged(ids.values + N_MARKS, ids.offsets)


@dataclass
class NeuralTranslator:
    architecture: str
    network: SequenceModel
    source_vocab: Vocab
    target_vocab: Vocab

    def search(
        self, sentences: Sequence[str], nbest: int, beam: int | None
    ) -> list[list[Hypothesis]]:
        beam = max(beam or DEFAULT_BEAM, nbest)
        source = network_ids(self.source_vocab, sentences)
        order, size = np.argsort(source.lengths), max(1, _HYPOTHESES_PER_BATCH // beam)
        results: list[list[Hypothesis]] = [[] for _ in sentences]
        self.network.eval()
        for start in range(0, len(order), size):
            batch = order[start : start + size]
            ids = padded(source.take(batch), self.network.output_bias.device)
            for number, options in zip(batch, beam_search(self.network, ids, beam), strict=True):
                tokens = split_tokens(sentences[number])
                distinct: dict[str, Hypothesis] = {}
                for option in options:
                    if len(distinct) < nbest:
                        hypothesis = self._hypothesis(option, tokens)
                        distinct.setdefault(hypothesis.text, hypothesis)
                results[number] = list(distinct.values())
        return results

    def parts(self) -> Parts:
        weights = self.network.state_dict()
        return {
            "architecture": self.architecture,
            "sizes": asdict(self.network.sizes),
            "source_words": self.source_vocab.words,
            "target_words": self.target_vocab.words,
            "weights": {name: values.cpu().numpy() for name, values in weights.items()},
        }

    @staticmethod
    def from_parts(parts: Parts, device: str = "auto") -> "NeuralTranslator":
        source_vocab, target_vocab = Vocab(parts["source_words"]), Vocab(parts["target_words"])
        sizes = Sizes(**parts["sizes"])
        if (sizes.source_vocab, sizes.target_vocab) != (
            len(source_vocab) + N_MARKS,
            len(target_vocab) + N_MARKS,
        ):
            raise ValueError("the vocabularies do not fit the network")
        network = ARCHITECTURES[parts["architecture"]](sizes)
        for name, values in network.state_dict().items():
            values.copy_(torch.from_numpy(checked_numbers(parts["weights"][name], *values.shape)))
        network.to(choose_device(device))
        return NeuralTranslator(parts["architecture"], network, source_vocab, target_vocab)

    def _hypothesis(self, found: Found, source: list[str]) -> Hypothesis:
        """Each UNK becomes a copy of the unknown source word nearest to the attention."""
        unknown = [at for at, word in enumerate(source) if word not in self.source_vocab.ids]
        words: list[str] = []
        links = []
        for word, position in zip(found.words, found.attended, strict=True):
            if word != UNK:
                words.append(self.target_vocab.words[word - N_MARKS])
            elif unknown:
                position = unknown.pop(int(np.abs(np.subtract(unknown, position)).argmin()))
                words.append(source[position])
            else:
                continue
            if 0 <= position < len(source):
                links.append((position, len(words) - 1))
        features = {"Neural0": (found.log_probability,), "WordPenalty0": (-float(len(words)),)}
        return Hypothesis(" ".join(words), found.score, features, tuple(sorted(links)))
