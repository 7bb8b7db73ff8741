// The whole table: every document and field, with what is decided, proposed and doubtful.

import { fetched, request } from "./api.js";
import { $, count, element, written } from "./dom.js";

const STATES = { decided: "decided", proposed: "proposed", doubtful: "doubtful", waiting: "to come" };
const body = document.querySelector("#grid tbody");

let setup, table, drawn, first = 0, row = 0, column = 0;

export function prepare(start) {
  setup = start;
  const headings = setup.fields.length ? [setup.document_heading, ...setup.fields] : ["Text", "Question", "Answer"];
  body.previousSibling.append(element("tr", {}, ...headings.map((name) => written("th", name))));
}

/** Returns whether every cell has a label. */
export async function load() {
  table = await request(`grid?first=${first}&only_doubtful=${$("doubtful-rows").checked}`);
  if (first && first >= table.total) return turn(-1);
  if (JSON.stringify(table) !== drawn) draw();
  drawn = JSON.stringify(table);
  return Object.entries(table.counts).every(([state, cells]) => cells > 0 === (state === "decided"));
}

function verdict({ decided, proposed, doubtful, waiting }) {
  if (!(decided + proposed + doubtful + waiting)) return "No document could be read";
  if (!(proposed + doubtful + waiting)) return `Every ${setup.fields.length ? "cell" : "question"} has a label`;
  if (!setup.fields.length) return "All questions";
  if (waiting) return "Filling in the table…";
  return doubtful ? `${count(doubtful)} ${doubtful > 1 ? "cells" : "cell"} to check` : "No doubtful cell is left";
}

function cellOf(key, { state, values }, field) {
  const text = values.join("; ") || (state === "waiting" ? "…" : "not here");
  const made = written("button", text, { tabIndex: -1, title: `${text} (${STATES[state]})` });
  Object.assign(made.dataset, { key, field, state });
  made.classList.toggle("empty", !values.length);
  return element("td", { className: state }, made);
}

function rowsOf({ key, name, cells }) {
  const heading = () => written("th", name, { title: name });
  const own = cells.map((cell, field) => cellOf(key, cell, field));
  if (setup.fields.length) return element("tr", {}, heading(), ...own);
  return cells.map(({ question }, n) => element("tr", {}, heading(), written("th", question, { title: question }), own[n]));
}

function draw() {
  const { counts, failures, rows, total } = table;
  const hadFocus = body.contains(document.activeElement);
  $("verdict").textContent = verdict(counts);
  $("legend").replaceChildren(
    ...Object.keys(STATES)
      .filter((state) => counts[state])
      .map((state) => element("span", { className: state }, `${count(counts[state])} ${STATES[state]}`)),
  );
  for (const button of document.querySelectorAll(".download")) button.disabled = counts.waiting > 0;
  $("failures").hidden = !failures.length;
  $("failures").firstChild.textContent = `Could not be read (${count(failures.length)})`;
  $("failures").lastChild.replaceChildren(...failures.map((message) => element("li", {}, message)));
  $("rows").textContent = total ? `${count(first + 1)} to ${count(first + rows.length)} of ${count(total)}` : "No rows";
  body.replaceChildren(...rows.flatMap(rowsOf));
  if (hadFocus) current()?.focus({ preventScroll: true });
}

const cellsOf = (line) => [...(line?.querySelectorAll("button") ?? [])];
export const current = () => cellsOf(body.rows[row])[column];

export function move(down, right) {
  row = Math.max(Math.min(row + down, body.rows.length - 1), 0);
  column = Math.max(Math.min(column + right, cellsOf(body.rows[row]).length - 1), 0);
  current()?.focus();
}

export function moveTo(key, field) {
  body.querySelector(`[data-key="${key}"][data-field="${field}"]`)?.focus();
  move(0, 0);
}

export function turn(by) {
  const wanted = Math.max(first + by * table.at_once, 0);
  if (by < 0 || wanted < table.total) [first, row] = [wanted, 0];
  return load();
}

export async function download(suffix) {
  const href = URL.createObjectURL(await (await fetched(`table.${suffix}`)).blob());
  element("a", { href, download: `table.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

body.addEventListener("focusin", ({ target }) => {
  const line = target.closest("tr");
  [row, column] = [line.sectionRowIndex, cellsOf(line).indexOf(target)];
});
