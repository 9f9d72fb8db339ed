"""Word alignment: AER and wall time for both directions, beside fast_align, eflomal and mgiza."""

import json
import re
import subprocess

from measure import FLAGS, MTLAB, have, lines, main, run, side_by_side, write

from mtlab.align.names import MODELS


def aer(gold, links, flags=""):
    report = subprocess.check_output(f"{MTLAB} aer '{gold}' {links} --json {flags}", shell=True)
    return f"AER {json.loads(report)['aer']:.2f}"


def ours(folder, source, target, flags=""):
    return f"{MTLAB} align '{folder}/all.{source}' '{folder}/all.{target}' -o ours {FLAGS} {flags}"


def prepare_for_peers(folder, source, target):
    """Lower case, and no pair with an empty side. This is not timed."""
    sides = (lines(folder / f"all.{language}") for language in (source, target))
    pairs = [(s.lower(), t.lower()) for s, t in zip(*sides, strict=True) if s.strip() and t.strip()]
    write("both", map(" ||| ".join, pairs))
    write("source", (s for s, _ in pairs))
    write("target", (t for _, t in pairs))


def report(name, cost, gold, links, against=None):
    ratio = f", {cost.seconds / against.seconds:.1f} times ours" if against else ""
    print(f"{name}: {aer(gold, links)}, {cost}{ratio}")


def combine(method):
    run(f"{MTLAB} symmetrize forward reverse --method {method} -o peer")


def warm_up(data):
    for model in MODELS:
        run(ours(data / "xlwa-es", "en", "es", f"--model {model}"))


def hansards_100k(data):
    folder = data / "hansards-100k"
    commands = [ours(folder, "fr", "en")]
    if have("fast_align"):
        prepare_for_peers(folder, "fr", "en")
        commands.append("fast_align -dov -i both > forward; fast_align -dovr -i both > reverse")
    own, *peer = side_by_side(commands, 3)
    report("mtlab", own, folder / "tail.gold", "ours")
    for method in ("intersect", "grow-diag-final-and") if peer else ():
        combine(method)
        report(f"fast_align, {method}", peer[0], folder / "tail.gold", "peer", own)


def hansards_all(data):
    folder = data / "hansards-all"
    for flags in ("", "--memory 2"):
        report(f"mtlab {flags}", run(ours(folder, "fr", "en", flags)), folder / "tail.gold", "ours")


def xlwa(data):
    for language in ("es", "ru", "hu"):
        folder = data / f"xlwa-{language}"
        (own,) = side_by_side([ours(folder, "en", language)], 3)
        report(f"{language}, mtlab", own, folder / "tail.gold", "ours")
        if have("eflomal-align"):
            prepare_for_peers(folder, "en", language)
            prefixes = "--source-prefix 4 --target-prefix 4"
            cost = run(f"eflomal-align -i both -f forward -r reverse --overwrite {prefixes}")
            combine("grow-diag-final-and")
            report(f"{language}, eflomal", cost, folder / "tail.gold", "peer", own)


def kftt(data):
    """The gold pairs keep KyTea's tokens. UniDic's short units are closer to those than ours."""
    segmenters = {"TinySegmenter": f"{MTLAB} tokenize --lang ja"}
    if have("fugashi"):
        segmenters["MeCab with UniDic"] = "fugashi -Owakati"
    for name, segmenter in segmenters.items():
        for language, command in (("ja", segmenter), ("en", f"{MTLAB} tokenize --lang en")):
            run(f"{command} < '{data}/kftt/train.{language}' > all.{language}")
            run(f"cat '{data}/kftt-gold/test.{language}' >> all.{language}")
        cost = run(ours(".", "ja", "en"))
        score = aer(data / "kftt-gold/test.gold-one-based", "ours", "--one-based")
        print(f"mtlab on {name}: {score}, {cost}")


def model_4(data):
    folder = data / "hansards-10k"
    (own,) = side_by_side([ours(folder, "fr", "en", "--model ibm4 --symmetrize intersect")], 3)
    report("mtlab", own, folder / "tail.gold", "ours")
    if not have("mgiza", "mkcls", "plain2snt", "snt2cooc"):
        return
    prepare_for_peers(folder, "fr", "en")
    as_in_moses = "-m1 5 -m2 0 -mh 5 -m3 3 -m4 3 -model4smoothfactor 0.4 -nsmooth 4 -p0 0.999"
    cost = run(
        "plain2snt source target;"
        "for side in source target; do mkcls -c50 -n2 -p$side -V$side.vcb.classes opt & done; wait;"
        "align() { snt2cooc $1.cooc $1.vcb $2.vcb $1_$2.snt; "
        "mgiza -s $1.vcb -t $2.vcb -c $1_$2.snt "
        f"-coocurrencefile $1.cooc -o $3 -ncpus 1 -onlyaldumps 1 -nodumps 1 {as_in_moses}; }};"
        "align source target forward & align target source reverse & wait"
    )
    for direction, form in (("forward", "{0}-{1}"), ("reverse", "{1}-{0}")):
        cepts = (
            re.findall(r"\(\{([\d ]*)\}\)", row)[1:]
            for row in lines(f"{direction}.A3.final.part000")[2::3]
        )
        links = (
            [form.format(i, int(j) - 1) for i, js in enumerate(row) for j in js.split()]
            for row in cepts
        )
        write(direction, map(" ".join, links))
    combine("intersect")
    report("mgiza", cost, folder / "tail.gold", "peer", own)


def chain(data):
    folder = data / "hansards-10k"
    for model in MODELS:
        report(
            model, run(ours(folder, "fr", "en", f"--model {model}")), folder / "tail.gold", "ours"
        )


if __name__ == "__main__":
    main(__doc__, [hansards_100k, hansards_all, xlwa, kftt, model_4, chain], warm_up)
