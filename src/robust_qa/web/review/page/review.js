// A document at a time, field by field. The page moves on only once a decision is on disk.

import { request } from "./api.js";
import { $, count, notify } from "./dom.js";
import { Field, askForValue, draw } from "./fields.js";
import * as grid from "./grid.js";
import { actionOf } from "./keys.js";
import * as viewer from "./viewer.js";

const LOOK = 350; // milliseconds for which a field is on show before a key can decide it
const DECIDING = ["accept", "none", "skip", "clear"];
const page = document.body;
const undoable = JSON.parse(sessionStorage.undoable ?? "[]");

let setup, doc, fields, field;
let pickedByDoubt = false; // the document was opened at a doubtful cell of the grid
let visit = 0; // counts the changes of screen, so that a late reply can tell that it is late
let shownAt = 0, pressedAt = -LOOK, arming;
let queue = Promise.resolve(), queued = 0;
let aboutToType = false; // the next letters are meant for a box that is not there yet

const isTable = () => setup.fields.length > 0;
const onlyDoubtful = () => $("only-doubtful").checked;
const cellsPath = () => `documents/${doc.key}/${doc.version}/cells`;
const cellPath = () => `${cellsPath()}/${fields.indexOf(field)}`;
const loadCells = (path) => request(`${path}?only_doubtful=${onlyDoubtful()}`);
const isOpen = (own) => !own.decided && !(onlyDoubtful() && own.proposal?.check === false);

/** One step after another, so that no key is lost. */
function enqueue(work) {
  page.ariaBusy = ++queued > 0;
  queue = queue.then(work).catch(fail).finally(() => {
    sessionStorage.undoable = JSON.stringify(undoable);
    for (const button of document.querySelectorAll("[data-action=undo]")) button.disabled = !undoable.length;
    page.ariaBusy = --queued > 0;
  });
}

async function fail(error) {
  if (error.status === 409 && page.dataset.view === "document") {
    await open(doc.key, fields.indexOf(field)).catch(() => {});
  }
  notify(error.message);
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
  history.replaceState(null, "", `#${address}`);
}

async function showProgress() {
  const { cells, decided, recent, recent_right, worth_adapting, cannot_learn } = await request("progress");
  $("bar").firstChild.style.width = `${(100 * decided) / cells}%`;
  $("progress").textContent = `${count(decided)} of ${count(cells)} labelled`;
  $("score").textContent = recent > 1 ? `${recent_right} of the last ${recent} proposals were right` : "";
  page.classList.toggle("worth-adapting", worth_adapting);
  $("advice").textContent = worth_adapting
    ? "You have enough labels to run adapt. The table (G) shows the command."
    : cannot_learn ? "Proposals learn from your labels only in the full install of robust-qa." : "";
}

function redraw() {
  draw(fields, field, isTable());
  viewer.mark(field.values ?? [], field.choices);
}

/** Whatever the field shows from now on, nobody has seen yet. */
function disarm() {
  shownAt = performance.now();
  $("accept").ariaDisabled = true;
  clearTimeout(arming);
  arming = setTimeout(() => ($("accept").ariaDisabled = !field.values), LOOK);
}

function select(own, slot = 0) {
  [field, own.slot] = [own, slot];
  redraw();
  if (field.place) viewer.goTo(field.place);
  const next = fields.slice(fields.indexOf(field) + 1).find(isOpen);
  if (next?.place) viewer.prepare(next.place);
  disarm();
}

async function open(key, index) {
  const opened = await request(`documents/${key}`);
  const cells = await loadCells(`documents/${key}/${opened.version}/cells`);
  [doc, fields, pickedByDoubt] = [opened, cells.map((cell) => new Field(cell)), false];
  setView("document", key);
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
    const cells = await loadCells(cellsPath());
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

async function seek(after = "") {
  const { key, waiting } = await request(`next?after=${after ?? ""}&only_doubtful=${onlyDoubtful()}`);
  if (key) return open(key);
  if (!waiting) return showGrid();
  $("waiting").textContent = onlyDoubtful() ? "Looking for doubtful cells…" : "Reading your table…";
  setView("waiting", "");
  soon(async (isCurrent) => enqueue(() => isCurrent() && seek(after)), 300);
}

async function showGrid() {
  await refreshGrid(() => true, false);
  setView("grid", "table");
  grid.moveTo(doc?.key, fields?.indexOf(field));
  soon(refreshGrid, 700);
}

async function refreshGrid(isCurrent, again = true) {
  page.classList.toggle("finished", await grid.load());
  await showProgress();
  if (again && isCurrent()) soon(refreshGrid, 700);
}

async function openCell({ key, field: index, state }) {
  await open(key, index);
  pickedByDoubt = state === "doubtful";
}

async function save(label) {
  const step = { key: doc.key, index: fields.indexOf(field), path: cellPath(), label, replaced: field.label };
  const saved = await request(step.path, "PUT", { label, replaces: field.label });
  undoable.push(step);
  field.label = saved.label;
  field.reset();
}

async function decide(values) {
  if (!values) return;
  const wasDecided = field.decided;
  const chosen_by_doubt = field.label?.chosen_by_doubt ?? (onlyDoubtful() || pickedByDoubt);
  // A proposal that was accepted and is corrected now was wrong after all.
  const as_proposed = wasDecided ? field.label?.as_proposed && false : field.isProposed(values);
  if (!wasDecided || field.draft || values !== field.values) await save({ values, as_proposed, chosen_by_doubt });
  redraw();
  await moveOn(wasDecided);
}

/** Somebody who looks through decided fields wants the next one, and not the next open one. */
async function moveOn(lookingThrough) {
  const later = fields.slice(fields.indexOf(field) + 1);
  const next = lookingThrough ? later[0] : [...later, ...fields].find((own) => isOpen(own) && !own.skipped);
  if (!next) return lookingThrough ? open(doc.after, 0) : seek(doc.key);
  select(next);
  await showProgress();
}

async function skip() {
  const [key, index] = [doc.key, fields.indexOf(field)];
  undoable.push({ key, index });
  field.skipped = true;
  await moveOn(field.decided);
  if (doc.key === key && field === fields[index] && isOpen(field)) notify("This is the last one without a label.");
}

async function clear() {
  if (field.label) await save(null);
  else if (field.from_table) notify("This value is in your own table. Change it here, or clear it there.");
  select(field);
  await showProgress();
}

/** A step leaves the list only once it is undone, so that a retry never reaches the one before. */
async function undo() {
  const last = undoable.at(-1);
  if (!last) return;
  try {
    if (last.path) await request(last.path, "PUT", { label: last.replaced, replaces: last.label });
  } catch (error) {
    if (error.status < 500) undoable.length = 0; // it can never succeed
    throw error;
  }
  undoable.pop();
  await open(last.key, last.index);
}

function put(values) {
  field.put(values);
  redraw();
  $("accept").ariaDisabled = false;
}

async function take(span, typed) {
  if (span) put(await request(`${cellPath()}/values`, "POST", { text: span.text, start: span.start, typed }));
}

async function type() {
  const typed = await askForValue(field);
  viewer.focus();
  redraw();
  if (typed !== null) await take(field.values?.[field.slot] ?? { text: "", start: -1 }, typed);
  if (field.place) viewer.goTo(field.place);
}

function add() {
  field.slot = field.values?.length ?? 0;
  redraw();
}

function choose(number) {
  const choice = field.choices[number];
  if (!choice) return;
  put([choice]);
  viewer.goTo(choice);
}

function resize(side, forwards) {
  const own = field.values?.[field.slot];
  return own?.text && take(viewer.resized(own, side, forwards));
}

function setDoubtful(only) {
  sessionStorage.onlyDoubtful = $("only-doubtful").checked = only;
  const moves = page.dataset.view === "waiting" || (page.dataset.view === "document" && !isOpen(field));
  return moves && seek(doc?.before);
}

function enter(box) {
  box.focus();
  box.select();
}

const step = (by) => select(fields[fields.indexOf(field) + by] ?? field);
const ofTable = (work) => () => isTable() && work();
const ANYWHERE = {
  undo,
  grid: showGrid,
  help: () => $("help").showModal(),
  doubtful: ofTable(() => setDoubtful(!onlyDoubtful())),
};
const ACTIONS = {
  waiting: ANYWHERE,
  document: {
    ...ANYWHERE,
    accept: () => decide(field.values),
    none: () => decide([]),
    skip,
    clear,
    reset: () => (field.reset(), select(field)),
    type: ofTable(type),
    add: ofTable(add),
    remove: ofTable(() => put([])),
    nextValue: () => select(field, (field.slot + 1) % (field.values?.length || 1)),
    choice1: () => choose(0),
    choice2: () => choose(1),
    choice3: () => choose(2),
    startBack: () => resize(0, false),
    startOn: () => resize(0, true),
    endBack: () => resize(1, false),
    endOn: () => resize(1, true),
    up: () => step(-1),
    down: () => step(1),
    before: () => open(doc.before),
    after: () => open(doc.after),
    search: () => enter($("search")),
    page: () => enter($("page")),
    pageBefore: () => viewer.leaf(-1),
    pageAfter: () => viewer.leaf(1),
    zoomIn: () => viewer.zoomBy(1),
    zoomOut: () => viewer.zoomBy(-1),
  },
  grid: {
    ...ANYWHERE,
    grid: () => (doc ? open(doc.key) : seek(setup.after)),
    accept: () => grid.current() && openCell(grid.current().dataset),
    clear: () => grid.current() && openCell(grid.current().dataset).then(clear),
    up: () => grid.move(-1, 0),
    down: () => grid.move(1, 0),
    before: () => grid.move(0, -1),
    after: () => grid.move(0, 1),
    pageBefore: () => grid.turn(-1),
    pageAfter: () => grid.turn(1),
    workbook: () => grid.download("xlsx"),
    csv: () => grid.download("zip"),
  },
};

function act(name, event) {
  const [time, earlier] = [event.timeStamp, pressedAt];
  const decides = DECIDING.includes(name);
  if (decides) pressedAt = time;
  if ((decides || name === "undo") && (event.repeat || event.detail > 1)) return;
  if (name === "search" || name === "page") return ACTIONS.document[name](); // before the next key
  aboutToType = name === "type";
  enqueue(() => {
    if (name === "type") aboutToType = false;
    // The second of two quick presses was not meant for a field that nobody has seen.
    if (decides && time - Math.max(shownAt, earlier) < LOOK) return;
    notify("");
    return ACTIONS[page.dataset.view][name]?.();
  });
}

document.addEventListener("keydown", (event) => {
  const name = actionOf(event);
  const isTyping = aboutToType || event.target.matches("input:not([type=checkbox])");
  if (!ACTIONS[page.dataset.view][name] || isTyping || $("help").open) return;
  if (name === "accept" && event.target.matches("[data-action], summary")) return;
  event.preventDefault();
  act(name, event);
});

// A clicked button would keep the focus, and the next Enter would press it again.
document.addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  if (event.target.closest("aside")) viewer.focus();
});

document.addEventListener("click", (event) => {
  const data = (name) => event.target.closest(`[data-${name}]`)?.dataset;
  if (event.target.matches("input")) return;
  if (data("action")) act(data("action").action, event);
  else if (data("key")) enqueue(() => openCell(data("key")));
  else if (data("field")) {
    const own = fields[data("field").field];
    enqueue(() => fields.includes(own) && select(own, Number(data("slot")?.slot ?? 0)));
  }
});

$("only-doubtful").onchange = () => enqueue(() => setDoubtful(onlyDoubtful()));
$("doubtful-rows").onchange = () => enqueue(grid.load);
viewer.handlers.fail = fail;
viewer.handlers.select = (span, adds) => {
  const own = field;
  enqueue(() => {
    if (own !== field) return;
    if (adds && isTable()) add();
    return take(span);
  });
};

enqueue(async () => {
  setup = await request("start");
  grid.prepare(setup);
  page.classList.toggle("is-table", isTable());
  $("command").textContent = setup.command;
  $("only-doubtful").checked = isTable() && JSON.parse(sessionStorage.onlyDoubtful ?? setup.only_doubtful);
  const address = location.hash.slice(1);
  if (address === "table") await showGrid();
  else if (/^\w+$/.test(address)) await open(address).catch(() => seek(setup.after));
  else await seek(setup.after);
});
