// Saving a field. The page moves on only once a decision is on disk.

import { request } from "./api.js";
import { notify } from "./dom.js";
import { cellPath, doc, field, fields, isOpen, onlyDoubtful, picked, undoable, unsaved } from "./screens.js";
import { enqueue, open, redraw, refuseIfUnsaved, seek, select, showGrid, showProgress } from "./screens.js";

const tabs = new BroadcastChannel("labels");

/** A field that was changed here keeps the label that it replaces, so that the server objects. */
tabs.onmessage = ({ data: { path, label } }) => enqueue(() => {
  const own = fields.find((own) => cellPath(own) === path && !own.draft);
  if (!own) return;
  own.label = label;
  return own === field ? select(field) : redraw();
});

async function write(path, label, replaces) {
  const saved = await request(path, "PUT", { label, replaces });
  tabs.postMessage({ path, label: saved });
  return saved;
}

async function save(label) {
  const step = { key: doc.key, index: fields.indexOf(field), path: cellPath(), replaced: field.label };
  field.label = await write(step.path, label, field.label);
  undoable.push({ ...step, label: field.label });
  Object.assign(field, { draft: null, drafts: [], slot: 0 });
}

export async function decide(values) {
  if (!values) return;
  const wasDecided = field.decided;
  const chosen_by_doubt = field.label?.chosen_by_doubt ?? (onlyDoubtful() || picked?.state === "doubtful");
  // A proposal that was accepted and is corrected now was wrong after all.
  const as_proposed = wasDecided ? field.label?.as_proposed && false : field.isProposed(values);
  if (!wasDecided || field.draft || values !== field.values) await save({ values, as_proposed, chosen_by_doubt });
  else await write(cellPath(), field.label, field.label); // which fails if it is no longer the one on disk
  redraw();
  await moveOn(wasDecided);
}

/** Somebody who looks through decided fields wants the next one, and not the next open one. */
async function moveOn(lookingThrough) {
  if (fields[picked?.field] === field && !unsaved()) return showGrid();
  const later = fields.slice(fields.indexOf(field) + 1);
  const next = lookingThrough ? later[0] : [...later, ...fields].find((own) => isOpen(own) && !own.skipped);
  if (!next) return lookingThrough ? open(doc.after, 0) : seek(doc.key);
  select(next);
  await showProgress();
}

export async function skip() {
  const [key, index] = [doc.key, fields.indexOf(field)];
  undoable.push({ key, index });
  field.skipped = true;
  await moveOn(field.decided);
  if (doc.key === key && field === fields[index] && isOpen(field) && !picked) notify("This is the last one without a label.");
}

export async function clear() {
  if (field.label) await save(null);
  else if (field.from_table) notify("This value is in your own table. Change it here, or clear it there.");
  select(field);
  await showProgress();
}

/** Changes come first. A step leaves the list once it is undone, so a retry never reaches the one before. */
export async function undo() {
  const isEditing = document.body.dataset.view === "document" && field.drafts.length;
  if (isEditing) return select(Object.assign(field, field.drafts.pop()), field.slot);
  const last = undoable.at(-1);
  if (!last) return;
  if (last.key !== doc?.key) refuseIfUnsaved();
  try {
    if (last.path) await write(last.path, last.replaced, last.label);
  } catch (error) {
    if (error.status < 500) undoable.length = 0; // it can never succeed
    throw error;
  }
  undoable.pop();
  await open(last.key, last.index);
}
