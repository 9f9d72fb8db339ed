"""Corpora in XML: TMX, WMT's test sets and the Kyoto articles."""

from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree
from xopen import xopen

from mtlab.core.errors import MtlabError
from mtlab.corpora.languages import code_of
from mtlab.corpora.pairs import Pair, Request

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}  # in TMX these hold markup, not text

Element = Any


def xml_pairs(path: str, request: Request) -> list[Pair]:
    """The file's own declaration gives its encoding."""
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        with xopen(path, "rb", threads=0) as file:
            root = etree.parse(file, parser).getroot()
    except (etree.XMLSyntaxError, EOFError) as error:
        raise MtlabError(f"{path} is not well-formed XML: {error}.") from None
    for entity in root.iter(etree.Entity):
        raise MtlabError(
            f"{path}, line {entity.getparent().sourceline}: {entity.text} is a custom entity, "
            "which mtlab does not expand. Replace it with its text."
        )
    kind = etree.QName(root).localname
    if kind not in _READERS:
        raise MtlabError(
            f"{path} is XML of the kind <{kind}>. mtlab reads TMX, WMT's <dataset> and Kyoto's "
            "<art>. For SGML, give the source and the reference file together."
        )
    return list(_READERS[kind](root, path, request))


def _tmx(root: Element, path: str, request: Request) -> Iterator[Pair]:
    def tag_of(variant: Element) -> str:
        return _folded(variant.get(_XML_LANG) or variant.get("lang") or "")

    wanted = request.columns or request.languages
    held = sorted({tag_of(variant) for variant in root.iter("{*}tuv")})
    matching = [_tags_for(language, held, path) for language in wanted]
    for unit in root.iter("{*}tu"):
        sides = []
        for language, tags in zip(wanted, matching, strict=True):
            variants = [own for own in unit.iterfind("{*}tuv") if tag_of(own) in tags]
            if len(set(map(tag_of, variants))) > 1:
                raise MtlabError(
                    f"{path}, line {unit.sourceline}: {language} could be {' or '.join(tags)}. "
                    "Name both languages exactly with --columns, as in --columns en-US,ja."
                )
            sides.append(_text(variants[0].find("{*}seg")) if variants else "")
        yield Pair.of(sides[0], sides[1], path, unit.sourceline)


def _wmt(root: Element, path: str, request: Request) -> Iterator[Pair]:
    """Each source with its first reference. Test suites, which have none, are left out."""
    for document in root.iter("doc"):
        source, reference = document.find("src"), document.find("ref")
        if source is not None and reference is not None:
            is_swapped = is_reversed(
                (source.get("lang", ""), reference.get("lang", "")), request, path
            )
            translations = {seg.get("id"): _text(seg) for seg in reference.iter("seg")}
            for seg in source.iter("seg"):
                sides = _text(seg), translations.get(seg.get("id"), "")
                yield Pair.of(sides[is_swapped], sides[not is_swapped], path, seg.sourceline)


def _kyoto(root: Element, path: str, request: Request) -> Iterator[Pair]:
    """Each sentence with its last checked translation. Titles are left out."""
    is_swapped = is_reversed(("ja", "en"), request, path)
    for sentence in root.iter("sen"):
        versions = sentence.findall("e[@type='check']") or sentence.findall("e") or [None]
        sides = _text(sentence.find("j")), _text(versions[-1])
        yield Pair.of(sides[is_swapped], sides[not is_swapped], path, sentence.sourceline)


_READERS: dict[str, Callable[[Element, str, Request], Iterator[Pair]]] = {
    "tmx": _tmx,
    "dataset": _wmt,
    "art": _kyoto,
}


def is_reversed(held: tuple[str, str], request: Request, name: str) -> bool:
    """Whether a file that names its two languages has them the other way round."""
    codes, wanted = list(map(code_of, held)), list(map(code_of, request.languages))
    if sorted(codes) != sorted(wanted):
        raise MtlabError(f"{name} holds {' and '.join(held)}. Give --pair {'-'.join(codes)}.")
    return codes != wanted


def _tags_for(language: str, held: list[str], path: str) -> list[str]:
    exact = [tag for tag in held if tag == _folded(language) and "-" in tag]
    tags = exact or [tag for tag in held if code_of(tag) == code_of(language)]
    if not tags:
        raise MtlabError(
            f"{path} has no text in {language}. It has {', '.join(held) or 'none'}: see --pair."
        )
    return tags


def _folded(tag: str) -> str:
    return tag.strip().lower().replace("_", "-")


def _text(element: Element | None) -> str:
    if element is None or etree.QName(element).localname in _NATIVE_CODE:
        return ""
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
