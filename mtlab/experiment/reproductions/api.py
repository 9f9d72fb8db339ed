"""Running an experiment by name."""

from dataclasses import dataclass
from pathlib import Path

from mtlab.core.drawing import table_html
from mtlab.core.errors import check_choice
from mtlab.experiment.reproductions import bahdanau, greenstein_penner, koehn_knowles, och_ney
from mtlab.experiment.reproductions.lab import Lab, Part
from mtlab.experiment.runs import claimed_run
from mtlab.report.exports import markdown_lines
from mtlab.text.files import PathLike
from mtlab.text.writing import write_lines

EXPERIMENTS = {
    "greenstein-penner": greenstein_penner,
    "bahdanau": bahdanau,
    "och-ney": och_ney,
    "koehn-knowles": koehn_knowles,
}


@dataclass(frozen=True)
class Reproduction:
    parts: list[Part]
    path: Path

    def _repr_html_(self) -> str:
        return "".join(
            table_html(rows, f"{caption}. {remark}") for caption, rows, remark in self.parts
        )


def reproduce(
    name: str,
    output: PathLike | None = None,
    *,
    max_minutes: float | None = None,
    device: str = "auto",
    seed: int = 1,
) -> Reproduction:
    """Run the experiment, and write its tables to `results.md` beside its comparisons' folders."""
    check_choice("experiment", name, EXPERIMENTS)
    folder = Path(output or Path("runs", name))
    with claimed_run(folder):
        parts = list(EXPERIMENTS[name].run(Lab(folder, max_minutes, device, seed)))
        blocks = (
            [f"## {caption}", "", *markdown_lines(rows), "", remark, ""]
            for caption, rows, remark in parts
        )
        write_lines(folder / "results.md", (line for block in blocks for line in block))
    return Reproduction(parts, folder / "results.md")
