"""This process's place among those that `torchrun` started."""

import os
from typing import NamedTuple


class Team(NamedTuple):
    rank: int = 0
    size: int = 1

    @staticmethod
    def current() -> "Team":
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return Team()
        return Team(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))

    @property
    def leads(self) -> bool:
        """The first process reports and saves for all."""
        return self.rank == 0
