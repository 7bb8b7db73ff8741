// The text and the page side by side, kept at one place: search, pages, zoom and selection.

import { $, count, onDrag } from "./dom.js";
import { Passage, pageAt } from "./passage.js";
import * as sheet from "./sheet.js";

const ZOOMS = [0.75, 1, 1.25, 1.5, 2, 3];
export const handlers = { select: null, fail: null };

let doc, passage, page = 0, zoom = 1;
let values = [], place = { text: "", start: 0 };
let hits = [], hit = 0;

const pathOf = (number) => `documents/${doc.key}/${doc.version}/pages/${number}`;

export function show(shown) {
  doc = shown;
  passage = new Passage(doc);
  sheet.clear(doc.page_starts.length);
  $("pages").hidden = !doc.page_starts.length;
  endSearch();
  turnTo(1);
  applyZoom();
}

function paint(name, spans) {
  passage.highlight(name, spans);
  sheet.mark(name, spans);
}

export function mark(answers, choices) {
  paint("answer", (values = answers));
  passage.highlight("choices", choices);
}

export function goTo(span) {
  place = span;
  passage.scrollTo(span);
  sheet.scrollTo(span);
  turnTo(pageAt(doc, span.start));
}

export function prepare(span) {
  const number = pageAt(doc, span.start);
  if (number) sheet.load(pathOf(number)).catch(() => {}); // told when its turn comes
}

export const resized = (...how) => passage.resized(...how);
export const attachmentAt = (offset) => doc.attachments.findLast(({ start }) => start <= offset)?.name;
export const focus = () => $("text-pane").focus();

function turnTo(number) {
  if (!doc.page_starts.length || !number) return;
  $("page").value = page = number;
  $("page-count").textContent = [`of ${doc.page_starts.length}`, attachmentAt(doc.page_starts[page - 1])].filter(Boolean).join(" · ");
  sheet.show(pathOf(page)).catch(handlers.fail);
}

function openPage(wanted) {
  if (!doc.page_starts.length) return;
  const number = Math.min(Math.max(wanted, 1), doc.page_starts.length);
  const top = { text: "", start: doc.page_starts[number - 1] };
  passage.scrollTo(top, 0.1);
  sheet.scrollTo(top);
  turnTo(number);
}

export const leaf = (by) => openPage(page + by);

/** The page, where there is one, and else the text. */
function applyZoom() {
  $("zoom").textContent = `${100 * zoom}%`;
  $("sheet").style.width = `${100 * zoom}%`;
  $("text").style.zoom = doc.page_starts.length ? "" : zoom;
}

export function zoomBy(steps) {
  zoom = ZOOMS[ZOOMS.indexOf(zoom) + steps] ?? zoom;
  applyZoom();
  if (doc.page_starts.length) sheet.scrollTo();
  else passage.scrollTo(place);
}

function showHit(number) {
  hit = (number + hits.length) % hits.length;
  const found = hits.length ? `${hit + 1} of ${count(hits.length)} · Tab selects it` : "Not found";
  $("hits").textContent = $("search").value.trim() ? found : "";
  paint("hits", hits);
  paint("hit", hits.slice(hit, hit + 1));
  if (hits.length) goTo(hits[hit]);
}

function endSearch() {
  [$("search").value, hits] = ["", []];
  showHit(0);
  focus();
}

export function search(words) {
  if ($("search").value !== words) $("search").value = words;
  $("search").focus();
  hits = passage.find(words);
  showHit(0);
}

$("search").addEventListener("input", () => search($("search").value));

$("search").addEventListener("keydown", (event) => {
  const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  const found = hits[hit];
  if (event.isComposing) return;
  if (step) showHit(hit + step);
  else if (event.key === "Escape") endSearch();
  else if (event.key === "Tab" && found && !event.shiftKey) {
    handlers.select(passage.between(found.start, found.start + [...found.text].length));
    endSearch();
  } else return;
  event.preventDefault();
});

$("page").addEventListener("keydown", (event) => {
  if (event.key === "Enter") openPage(parseInt($("page").value) || page);
  if (event.key === "Enter" || event.key === "Escape") focus();
});
$("page").addEventListener("blur", () => ($("page").value = page));

$("text-pane").addEventListener("scrollend", () => {
  const number = doc && passage.pageScrolledTo(place);
  if (number) turnTo(number);
});

/** A drag or a double click selects. Nothing else does, so a stray click changes no value.
 * `width` is 1 where `offsetAt` gives a character, and 0 where it gives the gap between two. */
function selectable(area, offsetAt, width, follow) {
  let first = null, span = null, adds = false;
  const extend = (event) => {
    const last = offsetAt(event, false);
    if (first === null || last === null) return;
    span = passage.between(Math.min(first, last), Math.max(first, last) + width, event.altKey);
    paint("selection", span ? [span] : []);
  };
  const end = () => {
    paint("selection", []);
    if (!span) return;
    follow((place = span));
    handlers.select(span, adds);
  };
  const start = (event) => {
    [first, span, adds] = [offsetAt(event, true), null, event.shiftKey];
    focus();
  };
  onDrag(area, { start, move: extend, end });
  area.addEventListener("dblclick", (event) => {
    if (first === null) return;
    span = width ? passage.between(first, first + 1) : passage.wordUnder(event, first);
    end();
  });
}

selectable($("text"), (event) => passage.offsetAt(event), 0, (span) => {
  sheet.scrollTo(span);
  turnTo(pageAt(doc, span.start));
});
selectable($("sheet"), sheet.characterAt, 1, (span) => passage.scrollTo(span));

// The browser's own selection would be a second, unrelated one.
$("text").addEventListener("mousedown", (event) => event.preventDefault());
document.addEventListener("copy", (event) => {
  if (document.activeElement !== $("text-pane") || !getSelection().isCollapsed) return;
  event.clipboardData.setData("text/plain", values.map((value) => value.text).join("; "));
  event.preventDefault();
});
