// From keys and clicks to actions.

import { clear, decide, skip, undo } from "./deciding.js";
import { $, notify } from "./dom.js";
import { change, choose, closeBox, mark, resize, type } from "./editing.js";
import { box } from "./fields.js";
import * as grid from "./grid.js";
import { actionOf } from "./keys.js";
import { LOOK, doc, field, fields, isOpen, isTable, onlyDoubtful, setup, shownAt, unsaved } from "./screens.js";
import { enqueue, fail, open, redraw, seek, select, showAddress, showGrid } from "./screens.js";
import * as viewer from "./viewer.js";

const DECIDING = ["accept", "acceptRow", "none", "skip", "clear"];
const HELD = ["none", "skip", "undo", "grid", "doubtful"]; // their keys could be the start of a word
const PAUSE = 400; // milliseconds between two letters of one
const page = document.body;

let pressedAt = -LOOK;
let word = { letters: "", at: 0 }; // the last letters that came in quick succession

function setDoubtful(only) {
  sessionStorage.onlyDoubtful = $("only-doubtful").checked = only;
  const moves = page.dataset.view === "waiting" || (page.dataset.view === "document" && !isOpen(field));
  return moves && seek(doc?.before);
}

function enter(input) {
  input.focus();
  input.select();
}

/** Among line items the arrows go from cell to cell. Past the first or last row, they leave them. */
function vertically(by) {
  const slot = field.slot + by * field.columns?.length;
  return field.values?.[slot] ? select(field, slot) : select(fields[fields.indexOf(field) + by] ?? field);
}

function acceptRow() {
  if (!(field.columns && field.current)) return;
  change("acceptRow");
  return field.values.every((own) => own.accepted) ? decide(field.values) : select(field, field.slot);
}

const sideways = (by, key) => (field.columns && field.current ? select(field, field.beside(by)) : open(key));
const openCell = (cell) => cell && open(cell.key, cell.field, { ...cell });
const ofTable = (work) => () => isTable && work();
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
    acceptRow,
    none: () => decide([]),
    skip,
    clear,
    reset: () => (change("reset"), select(field)),
    type: ofTable(type),
    add: ofTable(() => change("add")),
    remove: ofTable(() => change("remove")),
    nextValue: () => select(field, field.beside(1)),
    choose,
    startBack: () => resize(0, false),
    startOn: () => resize(0, true),
    endBack: () => resize(1, false),
    endOn: () => resize(1, true),
    up: () => vertically(-1),
    down: () => vertically(1),
    left: () => sideways(-1, doc.before),
    right: () => sideways(1, doc.after),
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
    accept: () => openCell(grid.current()?.dataset),
    clear: () => openCell(grid.current()?.dataset)?.then(clear),
    up: () => grid.move(-1, 0),
    down: () => grid.move(1, 0),
    left: () => grid.move(0, -1),
    right: () => grid.move(0, 1),
    pageBefore: () => grid.turn(-1),
    pageAfter: () => grid.turn(1),
    workbook: () => grid.download("xlsx"),
    csv: () => grid.download("zip"),
  },
};

/** What a person does starts from what they have typed. */
const step = (work) => enqueue(() => closeBox().then(work));

function act(action, event, isMeant = () => true) {
  const [name, number] = action.split(" ");
  const [time, earlier] = [event.timeStamp, pressedAt];
  const decides = DECIDING.includes(name);
  if (decides) pressedAt = time;
  if ((decides || name === "undo") && (event.repeat || event.detail > 1)) return;
  if (name === "search" || name === "page") return ACTIONS.document[name](); // before the next key
  step(async () => {
    // The second of two quick presses was not meant for a field that nobody has seen.
    if (!(await isMeant()) || (decides && time - Math.max(shownAt, earlier) < LOOK)) return;
    notify("");
    return ACTIONS[page.dataset.view][name]?.(number && Number(number));
  });
}

/** Somebody who types a value without pressing E first must not set off what its letters stand for. */
function pressLetter(action, event) {
  if (!word.isTyped && event.timeStamp - word.at > PAUSE) word = { letters: "" };
  const own = Object.assign(word, { letters: word.letters + event.key, at: event.timeStamp });
  if (own.isTyped) return;
  const isCapital = event.shiftKey && /\p{L}/u.test(event.key);
  const isNo = action === "none" && field.isJudged && field.choices.some(({ value }) => /^n/i.test(value));
  const isCommand = action?.startsWith("choose") ? field.choices[action.at(-1)] : action && !isCapital && !isNo;
  const isOpening = action === "type" && isCommand && !own.release && isTable;
  if (isOpening) own.letters = "";
  own.isTyped = isOpening || !isCommand || !/^(.|(\p{L})\2+)$/u.test(own.letters);
  own.release?.();
  if (own.isTyped) {
    return step(() => {
      word = { letters: "", at: 0 };
      if (!isOpening) Object.assign(field, own.before);
      return isTable ? (redraw(), type(own.letters)) : viewer.search(own.letters);
    });
  }
  enqueue(() => (own.before ??= { draft: field.draft, slot: field.slot }));
  const pause = HELD.includes(action) && new Promise((go) => setTimeout((own.release = go), PAUSE));
  act(action, event, async () => (await pause, !pause || !own.isTyped));
}

document.addEventListener("keydown", (event) => {
  const action = actionOf(event), name = action?.split(" ")[0];
  if (event.target.matches("input:not([type=checkbox])") || $("help").open) return;
  if (["accept", "acceptRow"].includes(name) && event.target.matches("[data-action], summary, input")) return;
  const isLetter = (word.isTyped ? /^.$/u : /^[\p{L}\p{N}\p{Sc}]$/u).test(event.key);
  if (page.dataset.view === "document" && isLetter && !(event.ctrlKey || event.metaKey || event.altKey)) {
    pressLetter(action, event);
  } else if (ACTIONS[page.dataset.view][name] && !word.isTyped && (name !== "acceptRow" || field.columns)) {
    word.release?.();
    word = { letters: "", at: 0 };
    act(action, event);
  } else return;
  event.preventDefault();
});

box.onblur = () => document.hasFocus() && step(() => {});
box.onkeydown = (event) => {
  if (event.key === "Escape") enqueue(() => (notify(""), closeBox(false)));
  if (event.key === "Enter" && !event.isComposing) step(() => notify(""));
};

// A clicked button would keep the focus, and the next Enter would press it again.
document.addEventListener("mousedown", (event) => {
  if (event.target === box || !event.target.closest("button, [data-field]")) return;
  event.preventDefault();
  if (event.target.closest("aside, #items") && !box.isConnected) viewer.focus();
});

document.addEventListener("click", (event) => {
  const data = (name) => event.target.closest(`[data-${name}]`)?.dataset;
  // The first click of two may have moved something else under the pointer.
  if (event.target.matches("input") || (event.detail > 1 && !event.target.closest("nav"))) return;
  if (data("action")) act(data("action").action, event);
  else if (data("key")) step(() => openCell(data("key")));
  else if (data("field")) {
    const own = fields[data("field").field];
    step(() => fields.includes(own) && select(own, Number(data("slot")?.slot ?? 0)));
  }
});

window.onpopstate = () => step(showAddress);
window.onbeforeunload = (event) => void ((unsaved() || box.isConnected) && event.preventDefault());
$("only-doubtful").onchange = () => step(() => setDoubtful(onlyDoubtful()));
$("doubtful-rows").onchange = () => step(grid.load);
viewer.handlers.fail = fail;
viewer.handlers.select = (span, adds) => {
  const own = field;
  step(() => {
    if (own !== field) return;
    if (adds && isTable && !field.columns && !field.isJudged) change("add");
    return mark(span);
  });
};

grid.prepare(setup);
page.classList.toggle("is-table", isTable);
$("command").textContent = setup.command;
$("only-doubtful").checked = isTable && JSON.parse(sessionStorage.onlyDoubtful ?? setup.only_doubtful);
enqueue(showAddress);
