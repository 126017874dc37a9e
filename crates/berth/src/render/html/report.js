/**
 * @typedef {[depth: number, kind: string, label: string, rest: string]} Line
 * @typedef {"bad" | "caution" | "good" | "target" | "none"} Mark
 * @typedef {{outcome: [Mark, string], reasons: string[], runs: [number, number][]}} Place
 * @typedef {{name: string, summary: string, mark: Mark, details: Line[], places: Place[], remedies: number | null}} Subject
 * @typedef {{title: string, batches: [number, number, Subject][]}} Timeline
 * @typedef {{command: string, heading: string, nodes: [string, string, string][], places: Place[], subjects: Subject[], timelines: Timeline[], remedies: Line[][]}} Chart
 */

/** @type {Record<Mark, string>} */
const SIGNS = { bad: "✕", caution: "!", good: "✓", target: "●", none: "" };
/** With more nodes or batches than these, there is no room for their names. */
const NAMED_NODES = 60;
const NAMED_BATCHES = 20;
/** More subjects than this are reached through the filter. */
const LISTED = 100;
const GROUP_HEADING_PIXELS = 64;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{report: Line[], chart: Chart}} */
const { report, chart } = JSON.parse(part("data").textContent);
const filter = /** @type {HTMLInputElement} */ (part("filter"));
const isDense = chart.nodes.length > NAMED_NODES;

/**
 * Strings become text nodes, so nothing from the cluster is ever parsed.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} className
 * @param {(button: HTMLElement) => void} choose
 * @param {(Node | string)[]} children
 */
function button(className, choose, ...children) {
  const element = make("button", className, ...children);
  element.addEventListener("click", () => choose(element));
  return element;
}

/**
 * What stands between a pair of backticks is code.
 * @param {string} text
 */
const withCode = (text) =>
  text.split(/`([^`]+)`/).map((piece, position) => (position % 2 ? make("code", "", piece) : piece));

/** @param {Line[]} lines */
function prose(lines) {
  const block = make("div", "");
  for (const [depth, kind, label, rest] of lines) {
    const last = block.lastElementChild;
    if (kind === "code" && last?.tagName === "PRE") {
      last.append(`\n${rest}`);
      continue;
    }
    const line =
      kind === "code" ? make("pre", "", rest) : make("p", kind, make("b", "", label), label && " ", ...withCode(rest));
    line.style.marginLeft = `${Math.max(depth - 1, 0)}rem`;
    block.append(line);
  }
  return block;
}

/** @param {Subject} subject */
const headline = (subject) => [
  make("b", subject.mark, `${SIGNS[subject.mark]} ${subject.name}`),
  ` ${subject.summary}`,
];

/**
 * @param {Place[]} places
 * @param {number} node
 */
const placeOf = (places, node) =>
  places.find((place) => place.runs.some(([first, length]) => node >= first && node < first + length));

/**
 * Colours the map, and writes its legend.
 * @param {Place[]} places
 */
function paint(places) {
  /** @type {Place["outcome"][]} */
  const outcomes = [];
  for (const { outcome, runs } of places) {
    for (const [first, length] of runs) {
      for (let node = first; node < first + length; node++) outcomes[node] ??= outcome;
    }
  }
  /** @type {Map<string, [Mark, number]>} */
  const legend = new Map();
  cells.forEach((cell, node) => {
    const [mark, words] = outcomes[node] ?? ["none", "not concerned"];
    const title = `${chart.nodes[node][2]}: ${words}`;
    legend.set(words, [mark, (legend.get(words)?.[1] ?? 0) + 1]);
    if (cell.title === title) return;
    cell.title = title;
    cell.ariaLabel = title;
    cell.className = `cell ${mark}`;
    cell.textContent = isDense ? SIGNS[mark] : `${SIGNS[mark]} ${chart.nodes[node][2]}`;
  });
  const entries = [...legend].map(([words, [mark, count]]) =>
    make("span", mark, make("b", "", SIGNS[mark]), ` ${words} (${count})`),
  );
  part("legend").replaceChildren(...entries);
}

/**
 * @param {HTMLElement | null} chosen
 * @param {Place[]} places
 * @param {Node[]} contents
 */
function show(chosen, places, contents) {
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  chosen?.setAttribute("aria-current", "true");
  paint(places);
  part("panel").replaceChildren(...(chosen ? [button("", showReport, "Whole report")] : []), ...contents);
  part("panel").scrollTop = 0;
  if (isDense && !chosen?.matches(".cell")) {
    const gravest = ["bad", "caution", "good"].map((mark) => cells.find((cell) => cell.classList.contains(mark)));
    part("map").scrollTop = (gravest.find(Boolean)?.offsetTop ?? 0) - GROUP_HEADING_PIXELS;
  }
  if (chosen && getComputedStyle(part("panel")).position === "static") part("panel").scrollIntoView();
}

function showReport() {
  const rest = report.slice(verdictLength);
  show(null, chart.places, [make("h2", "", "Report"), prose(rest.length > 0 ? rest : report)]);
}

/** @param {Subject[]} subjects */
function sharedRemedies(subjects) {
  const positions = new Set(subjects.flatMap((subject) => subject.remedies ?? []));
  return [...positions].map((position) => prose(chart.remedies[position]));
}

/**
 * @param {Subject} subject
 * @param {HTMLElement} chosen
 */
function showSubject(subject, chosen) {
  const head = [make("h2", "", subject.name), make("p", "", ...headline(subject))];
  show(chosen, subject.places, [...head, prose(subject.details), ...sharedRemedies([subject])]);
}

/**
 * @param {number} node
 * @param {HTMLElement} chosen
 */
function showNode(node, chosen) {
  const [group, zone, name] = chart.nodes[node];
  const facts = [group && `group ${group}`, zone && `zone ${zone}`, placeOf(chart.places, node)?.outcome[1]];
  const concerned = chart.subjects.filter((subject) => placeOf(subject.places, node));
  const articles = concerned.slice(0, LISTED).map((subject) => {
    const place = /** @type {Place} */ (placeOf(subject.places, node));
    const reasons = place.reasons.map((reason) => make("p", "item", reason));
    const more = make("details", "", make("summary", "", "Reasons and remedies"), prose(subject.details));
    more.toggleAttribute("open", concerned.length === 1);
    const onThisNode = reasons.length > 0 ? [make("p", "faint", make("b", "", "On this node:")), ...reasons] : [];
    return make(
      "article",
      "",
      make("p", "", ...headline(subject)),
      ...onThisNode,
      subject.details.length > 0 ? more : "",
    );
  });
  const rest = concerned.length > LISTED ? `And ${concerned.length - LISTED} more.` : "";
  const head = [make("h2", "", name), make("p", "", facts.filter(Boolean).join(", "))];
  const troubled = articles.filter((_, position) => concerned[position].mark === "bad");
  const others = articles.filter((article) => !troubled.includes(article));
  show(chosen, chart.places, [...head, ...troubled, ...sharedRemedies(concerned), ...others, make("p", "", rest)]);
}

function drawMap() {
  let [zones, row] = [make("div", ""), make("div", "")];
  return chart.nodes.map(([group, zone], node) => {
    const [lastGroup, lastZone] = chart.nodes[node - 1] ?? [];
    if (group !== lastGroup) {
      zones = make("div", "zones");
      part("map").append(make("div", "group", make("h3", "", group || "In no group"), zones));
    }
    if (group !== lastGroup || zone !== lastZone) {
      row = make("div", "cells");
      zones.append(make("div", "zone", make("span", "", zone || "no zone"), row));
    }
    return row.appendChild(button("cell", (chosen) => showNode(node, chosen)));
  });
}

/** @param {number} seconds */
function clock(seconds) {
  const minutes = Math.round(seconds / 60);
  return minutes < 2 ? `${seconds} s` : minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
}

/** @param {Timeline} timeline */
function drawTimeline({ title, batches }) {
  const end = Math.max(1, batches.at(-1)?.[1] ?? 0);
  const hasRows = batches.length <= NAMED_BATCHES;
  const track = make("div", "track roving");
  track.style.height = `${1.7 * (hasRows ? batches.length : 1)}rem`;
  batches.forEach(([start, stop, batch], row) => {
    const names = hasRows ? batch.summary.split(" with ")[0] : "";
    const bar = button(`batch ${batch.mark}`, (chosen) => showSubject(batch, chosen), `${SIGNS[batch.mark]} ${names}`);
    bar.title = `${batch.name}: ${batch.summary}`;
    bar.ariaLabel = bar.title;
    const width = `max(${hasRows ? "1.2rem" : "2px"}, ${(100 * (stop - start)) / end}%)`;
    const left = `min(${(100 * start) / end}%, 100% - ${width})`;
    Object.assign(bar.style, { left, width, top: `${hasRows ? 1.7 * row : 0}rem` });
    track.append(bar);
  });
  const axis = make("div", "axis", ...[0, Math.round(end / 2), end].map((time) => make("span", "", clock(time))));
  return make("section", "", make("h2", "", title), track, axis);
}

/** Keeps the subjects and the nodes that match. If no node does, those of the subjects stay. */
function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {string} text */
  const matches = (text) => words.every((word) => text.includes(word));
  const subjects = chart.subjects.filter((_, position) => matches(subjectTexts[position]));
  const isShown = nodeTexts.map(matches);
  if (!isShown.includes(true)) {
    for (const [first, length] of subjects.flatMap(({ places }) => places.flatMap(({ runs }) => runs))) {
      isShown.fill(true, first, first + length);
    }
  }
  for (const [node, cell] of cells.entries()) cell.hidden = !isShown[node];
  for (const box of part("map").querySelectorAll(".zone, .group")) {
    box.toggleAttribute("hidden", !box.querySelector(".cell:not([hidden])"));
  }
  const rows = subjects
    .slice(0, LISTED)
    .map((subject) => button("subject", (chosen) => showSubject(subject, chosen), ...headline(subject)));
  part("subjects").replaceChildren(...rows);
  const hint = subjects.length > LISTED ? "; the filter finds the others" : "";
  part("tally").textContent = `${rows.length} of ${chart.subjects.length} shown${hint}.`;
  for (const area of document.querySelectorAll(".roving")) rove(area, stopsOf(area)[0]);
}

/** @param {Element} area */
const stopsOf = (area) => /** @type {HTMLElement[]} */ ([...area.querySelectorAll("button:not([hidden])")]);

/**
 * An area is one stop for the Tab key, and arrows move within it.
 * @param {Element} area
 * @param {HTMLElement | undefined} current
 */
function rove(area, current) {
  for (const stop of area.querySelectorAll('button:not([tabindex="-1"])')) stop.setAttribute("tabindex", "-1");
  current?.setAttribute("tabindex", "0");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const area = target.closest(".roving");
  if (event.key === "Escape") return showReport();
  if (event.key === "/" && target !== filter) {
    event.preventDefault();
    return filter.focus();
  }
  if (!area) return;
  const stops = stopsOf(area);
  const [here, last] = [stops.indexOf(target), stops.length - 1];
  const moves = {
    ArrowLeft: here - 1,
    ArrowUp: here - 1,
    ArrowRight: here + 1,
    ArrowDown: here + 1,
    Home: 0,
    End: last,
  };
  const next = stops[new Map(Object.entries(moves)).get(event.key) ?? -1];
  if (!next) return;
  event.preventDefault();
  rove(area, next);
  next.focus();
}

const firstGap = report.findIndex(([, kind]) => kind === "gap");
const verdictLength = firstGap < 0 ? report.length : firstGap;
const nodeTexts = chart.nodes.map((node) => node.join(" ").toLowerCase());
const subjectTexts = chart.subjects.map(({ name, summary, details }) =>
  [name, summary, ...details.map((line) => line[3])].join(" ").toLowerCase(),
);
const cells = drawMap();
const [, kind, label, rest] = report[0];

part("command").textContent = `berth ${chart.command}`;
part("verdict").append(make("h1", kind, make("b", "", label), ` ${rest}`), prose(report.slice(1, verdictLength)));
part("heading").textContent = chart.heading;
part("map").classList.toggle("dense", isDense);
part("list").hidden = chart.subjects.length === 0;
part("nodes").hidden = cells.length === 0;
part("timelines").append(...chart.timelines.map(drawTimeline));
filter.addEventListener("input", applyFilter);
document.addEventListener("keydown", onKey);
applyFilter();
showReport();
part("page").hidden = false;
