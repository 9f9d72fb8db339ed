"""The evaluator and the report, on the WMT22 submissions."""

import csv
import json
from pathlib import Path

from measure import FLAGS, MTLAB, have, main, run, side_by_side


def files(data, pair):
    folder, target = data / "wmt22" / pair, pair[-2:]
    return folder / f"ref.A.{target}", " ".join(map(str, sorted(folder.glob("hyp.*"))))


def warm_up(data):
    run(f"{MTLAB} --help")


def published(data):
    with (data / "wmt22/published-scores.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        scores = {(row["pair"], row["system"], row["metric"]): float(row["score"]) for row in rows}
    gaps = []
    for pair in ("ja-en", "en-ja"):
        reference, outputs = files(data, pair)
        run(f"{MTLAB} bleu -r {reference} {outputs} --metrics chrf --json > scores")
        for system in json.loads(Path("scores").read_text())["systems"]:
            name = Path(system["name"]).stem.removeprefix("hyp.")
            gaps += [abs(system[m] - scores[pair, name, f"{m}-A"]) for m in ("bleu", "chrf")]
    print(f"{len(gaps) // 2} systems; the largest gap in BLEU or chrF is {max(gaps):.2g}")


def paired(data):
    reference, outputs = files(data, "ja-en")
    if have("sacrebleu"):
        commands = [
            f"sacrebleu {reference} -i {outputs} --paired-bs -f text",
            f"{MTLAB} bleu -r {reference} {outputs} {FLAGS}",
        ]
        print("sacrebleu {}; mtlab {}".format(*side_by_side(commands, 5)))


def report(data):
    reference, outputs = files(data, "ja-en")
    source = reference.with_name("src.ja")
    cost = run(f"{MTLAB} bleu -r {reference} {outputs} --source {source} --report r.html {FLAGS}")
    print(f"written in {cost}; {Path('r.html').stat().st_size / 1e6:.1f} MB")
    if have("chromium"):
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking"
        cost = run(f"chromium {flags} --user-data-dir=profile --screenshot r.html")
        print(f"Chromium starts, opens and draws it in {cost.seconds:.2f} s")


if __name__ == "__main__":
    main(__doc__, [published, paired, report], warm_up)
