"""Translation by analogy (Nagao 1984): find a like sentence, and change what differs."""
