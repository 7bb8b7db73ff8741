// What is on show: a document with its current field, or the whole table. Steps take turns.

import { request } from "./api.js";
import { $, count, notify } from "./dom.js";
import { Field, box, draw } from "./fields.js";
import * as grid from "./grid.js";
import { Items } from "./items.js";
import * as viewer from "./viewer.js";

export const LOOK = 350; // milliseconds for which a field is on show before a key can decide it
export const setup = await request("start");
export const isTable = setup.fields.length > 0;
export const undoable = JSON.parse(sessionStorage.undoable ?? "[]");
export let doc, fields = [], field, shownAt = 0;
export let picked = null; // the cell of the grid at which the document was opened

const page = document.body;
let visit = 0; // counts the changes of screen, so that a late reply can tell that it is late
let queue = Promise.resolve(), queued = 0, arming;

export const onlyDoubtful = () => $("only-doubtful").checked;
export const cellPath = (own = field) => `documents/${doc.key}/${doc.version}/cells/${fields.indexOf(own)}`;
export const isOpen = (own) => own.draft || !(own.decided || (onlyDoubtful() && own.proposal?.check === false));
export const unsaved = () => fields.find((own) => own.draft);
const loadCells = ({ key, version }) => request(`documents/${key}/${version}/cells?only_doubtful=${onlyDoubtful()}`);

/** One step after another, so that no key is lost. */
export function enqueue(work) {
  page.ariaBusy = ++queued > 0;
  queue = queue.then(work).catch(fail).finally(() => {
    sessionStorage.undoable = JSON.stringify(undoable);
    for (const button of document.querySelectorAll("[data-action=undo]")) button.disabled = !(undoable.length || field?.drafts.length);
    page.ariaBusy = --queued > 0;
  });
}

export async function fail(error) {
  if (error.status === 409 && page.dataset.view === "document") {
    await open(doc.key, fields.indexOf(field)).catch(() => {});
  }
  notify(error.message);
  box.focus();
}

/** Later, unless the screen has changed by then. */
function soon(work, milliseconds) {
  const then = visit;
  setTimeout(() => then === visit && work(() => then === visit).catch(fail), milliseconds);
}

function setView(view, address) {
  visit++;
  page.dataset.view = view;
  $("other-view").textContent = view === "grid" ? "Back" : "Table";
  if (address && location.hash !== address) history[location.hash ? "pushState" : "replaceState"](null, "", address);
}

/** Every way out of a document passes here. */
export function refuseIfUnsaved() {
  if (!unsaved()) return;
  select(unsaved(), unsaved().slot);
  if (location.hash !== `#${doc.key}`) history.pushState(null, "", `#${doc.key}`);
  throw new Error(`Press Enter to save your change to “${field.title}”, or Esc to drop it.`);
}

export async function showProgress() {
  const { cells, decided, recent, recent_right, worth_adapting, cannot_learn } = await request("progress");
  $("bar").firstChild.style.width = `${(100 * decided) / cells}%`;
  $("progress").textContent = `${count(decided)} of ${count(cells)} labelled`;
  $("score").textContent = recent > 1 ? `${recent_right} of the last ${recent} proposals were right` : "";
  page.classList.toggle("worth-adapting", worth_adapting);
  $("advice").textContent = worth_adapting
    ? "You have enough labels to run adapt. The table (G) shows the command."
    : cannot_learn ? "Proposals learn from your labels only in the full install of robust-qa." : "";
}

export function redraw() {
  if (!box.isConnected) draw(fields, field, isTable);
  viewer.mark(field.shown, field.choices);
}

/** Whatever the field shows from now on, nobody has seen yet. */
export function select(own, slot = 0) {
  [field, own.slot, shownAt] = [own, slot, performance.now()];
  redraw();
  if (field.place) viewer.goTo(field.place);
  const next = fields.slice(fields.indexOf(field) + 1).find(isOpen);
  if (next?.place) viewer.prepare(next.place);
  $("accept").ariaDisabled = true;
  clearTimeout(arming);
  arming = setTimeout(() => ($("accept").ariaDisabled = !field.values), LOOK);
}

export async function open(key, index, cellOfGrid = null) {
  if (key !== doc?.key) refuseIfUnsaved();
  const opened = await request(`documents/${key}`);
  const cells = (await loadCells(opened)).map((cell) => new (cell.columns ? Items : Field)(cell));
  if (opened.version === doc?.version) cells.forEach((own, n) => (own.draft = fields[n]?.draft ?? null));
  [doc, fields, picked] = [opened, cells, cellOfGrid];
  box.remove();
  setView("document", `#${key}`);
  $("name").textContent = $("name").title = doc.name;
  $("number").textContent = `${count(doc.number)} of ${count(setup.items)}`;
  $("warnings").textContent = doc.warnings.join(" ");
  viewer.show(doc);
  select(fields[index] ?? fields.find(isOpen) ?? fields[0]);
  awaitProposals();
  await showProgress();
}

/** A proposal fills a gap, and never takes the place of one that is on show. */
function awaitProposals() {
  if (fields.every((own) => own.proposal)) return;
  soon(async (isCurrent) => {
    const cells = await loadCells(doc);
    if (!isCurrent()) return;
    if (cells.some((cell, n) => cell.proposal && !fields[n].proposal)) {
      enqueue(() => isCurrent() && takeProposals(cells));
    } else awaitProposals();
  }, 150);
}

function takeProposals(cells) {
  const wasEmpty = !field.values;
  cells.forEach(({ proposal, from_table }, n) => fields[n].proposal || Object.assign(fields[n], { proposal, from_table }));
  if (wasEmpty && field.values) select(field);
  else redraw();
  awaitProposals();
}

export async function seek(after) {
  refuseIfUnsaved();
  const { key, waiting } = await request(`next?after=${after ?? ""}&only_doubtful=${onlyDoubtful()}`);
  if (key) return open(key);
  if (!waiting) return showGrid();
  $("waiting").textContent = onlyDoubtful() ? "Looking for doubtful cells…" : "Reading your table…";
  setView("waiting");
  soon(async (isCurrent) => enqueue(() => isCurrent() && seek(after)), 300);
}

export async function showGrid() {
  refuseIfUnsaved();
  await refreshGrid(() => true, false);
  setView("grid", "#table");
  grid.moveTo(doc?.key, fields.indexOf(field));
  soon(refreshGrid, 700);
}

async function refreshGrid(isCurrent, again = true) {
  page.classList.toggle("finished", await grid.load());
  await showProgress();
  if (again && isCurrent()) soon(refreshGrid, 700);
}

export function showAddress() {
  refuseIfUnsaved();
  const address = location.hash.slice(1);
  if (address === "table") return showGrid();
  return /^\w+$/.test(address) ? open(address).catch(() => seek(setup.after)) : seek(setup.after);
}
