"use strict";
// Users' text enters the page only as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PAGE = 20;
const numbers = data.references[0].map((_, n) => n);
const seen = new Set(data.seen);
let searchable, chosen, shown;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function row(label, content, className, side = 1) {
  return [
    element("dt", { className }, ...label),
    element("dd", { className, dir: "auto", lang: data.languages[side] }, ...content),
  ];
}

function marked(line, runs) {
  const characters = [...line];
  const parts = runs.map((length, place) => {
    const text = characters.splice(0, length).join("");
    return place % 2 ? [text] : [text.match(/^\s*/)[0], element("mark", {}, text.trimStart())];
  });
  return [...parts.flat(), characters.join("")];
}

function outputRow(system, n) {
  const score = element("b", { title: "Sentence BLEU" }, system.scores[n].toFixed(1));
  const label = [element("i", { style: `background: ${system.colour}` }), system.name, score];
  return row(label, marked(system.lines[n], system.runs[n]), "output");
}

// A weight is one digit, from 0 to 9.
function grid([source, target, links, , attention], colour) {
  const linked = new Set(links.map(String));
  const weight = (i, j) => (attention ? attention[j][i] / 9 : +linked.has(`${i},${j}`));
  const head = source.map((word) => element("th", {}, element("span", {}, word)));
  const rows = target.map((word, j) => {
    const cells = source.map((_, i) => {
      const shade = `color-mix(in srgb, ${colour} ${100 * weight(i, j)}%, transparent)`;
      return element("td", { style: `background: ${shade}` });
    });
    return element("tr", {}, element("th", {}, word), ...cells);
  });
  const table = element("table", { className: "grid" },
    element("caption", {}, attention ? "Attention" : "Word links"),
    element("thead", {}, element("tr", {}, element("th", {}), ...head)),
    element("tbody", {}, ...rows));
  return element("div", { className: "scroll" }, table);
}

function workings(trace, colour) {
  const [, , links, phrases] = trace;
  const boxes = phrases.map(([source, target]) =>
    element("span", {}, element("small", {}, source || "∅"), target || "∅"));
  return [
    ...(boxes.length ? [element("div", { className: "phrases" }, ...boxes)] : []),
    ...(links.length ? [grid(trace, colour)] : []),
  ];
}

function everySystem(n) {
  const rows = data.systems.flatMap((system) => {
    const [label, content] = outputRow(system, n);
    if (system.traces[n]) content.append(...workings(system.traces[n], system.colour));
    return [label, content];
  });
  return element("dl", {}, ...rows);
}

const pair = () => [data.systems[byId("first").value], data.systems[byId("second").value]];

function sentence(n) {
  const title = `Line ${n + 1}${seen.has(n) ? ", seen in training" : ""}`;
  const references = data.references.flatMap((lines, k) =>
    row([k || data.source ? "reference" : `${title}: reference`], [lines[n]], "given"));
  const summary = element("summary", {}, element("dl", {},
    ...(data.source ? row([title], [data.source[n]], "given", 0) : []),
    ...references,
    ...[...new Set(pair())].flatMap((system) => outputRow(system, n))));
  const details = element("details", { className: "sentence" }, summary);
  details.addEventListener("toggle", () => details.append(everySystem(n)), { once: true });
  return details;
}

function showMore() {
  byId("list").append(...chosen.slice(shown, shown + PAGE).map(sentence));
  shown += PAGE;
  byId("more").hidden = shown >= chosen.length;
}

function matching(query) {
  if (!query) return [...numbers];
  const texts = [data.source || [], ...data.references, ...data.systems.map((own) => own.lines)];
  searchable ??= numbers.map((n) => texts.map((lines) => lines[n]).join("\n").toLowerCase());
  return numbers.filter((n) => searchable[n].includes(query));
}

function update() {
  const [a, b] = pair();
  const lead = (n) => a.scores[n] - b.scores[n];
  const found = matching(byId("search").value.trim().normalize("NFC").toLowerCase());
  const wins = { first: found.filter((n) => lead(n) > 0), second: found.filter((n) => lead(n) < 0) };
  const order = byId("order").value;
  const key = {
    line: (n) => n,
    first: (n) => -lead(n),
    second: lead,
    worst: (n) => a.scores[n],
    longest: (n) => -data.references[0][n].length,
  }[order];
  chosen = (wins[order] || found).sort((m, n) => key(m) - key(n));
  const all = numbers.length < data.total ? `the first ${numbers.length}` : numbers.length;
  const tally = `By sentence BLEU, ${a.name} wins ${wins.first.length} and ${b.name} wins ${wins.second.length}.`;
  byId("count").textContent = `${chosen.length} of ${all} sentences. ${a === b ? "" : tally}`;
  byId("list").replaceChildren();
  shown = 0;
  showMore();
}

function exportChart(figure) {
  const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const download = `${figure.querySelector("b").textContent.toLowerCase().replace(/\W+/g, "-")}.svg`;
  const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  element("a", { href, download }).click();
}

["first", "second"].forEach((id, place) => {
  byId(id).append(...data.systems.map((system, value) => element("option", { value }, system.name)));
  byId(id).value = Math.min(place, data.systems.length - 1);
});
byId("controls").addEventListener("input", update);
byId("more").addEventListener("click", showMore);
for (const button of document.querySelectorAll(".export")) {
  button.addEventListener("click", () => exportChart(button.closest("figure")));
}
update();
