"""Word error counts."""

import numpy as np

from mtlab.core.jit import kernel
from mtlab.core.ragged import Array, Ragged


@kernel
def word_errors(outputs: Ragged, references: Ragged, sentence_of: Array) -> Array:
    """The fewest insertions, deletions and substitutions from each output to its reference."""
    errors = np.empty(len(sentence_of), np.int32)
    for number, sentence in enumerate(sentence_of):
        first, last = references.offsets[sentence], references.offsets[sentence + 1]
        row = np.arange(last - first + 1)
        for word in outputs.values[outputs.offsets[number] : outputs.offsets[number + 1]]:
            diagonal, row[0] = row[0], row[0] + 1
            for k in range(1, len(row)):
                substituted = diagonal + (word != references.values[first + k - 1])
                diagonal, row[k] = row[k], min(substituted, row[k] + 1, row[k - 1] + 1)
        errors[number] = row[-1]
    return errors
