// Changing a field's values. Nothing here is saved.

import { request } from "./api.js";
import { $ } from "./dom.js";
import { box } from "./fields.js";
import { cellPath, field, redraw } from "./screens.js";
import * as viewer from "./viewer.js";

/** Calls a method of the field, and shows what comes of it. */
export function change(method, ...what) {
  const before = { draft: field.draft, slot: field.slot };
  field[method](...what);
  if (field.draft !== before.draft) field.drafts.push(before);
  redraw();
  $("accept").ariaDisabled = !field.values;
}

/** A typed value is looked for near the one that it replaces. */
async function take({ value, text, start }, typed) {
  const draft = { value, text, start: text ? start : field.place?.start, slot: field.slot, typed, is_marked: field.isJudged || Boolean(field.draft) };
  change("put", await request(`${cellPath()}/values`, "POST", draft));
}

export const mark = (span) => span && (field.isJudged ? change("markEvidence", span) : take(span));
export const resize = (side, forwards) => field.current?.text && mark(viewer.resized(field.current, side, forwards));

export function choose(number) {
  const choice = field.choices[number];
  if (!choice) return;
  change("choose", choice);
  if (field.place) viewer.goTo(field.place);
}

/** Puts the box in place of the current value. */
export function type(letters) {
  if (field.columns && !field.current) change("add");
  box.value = letters || (field.current?.value ?? "");
  document.querySelector("#document [data-typed]").replaceChildren(box);
  box.focus();
  if (!letters) box.select();
}

/** Comes before every other step. What the server refuses stays in the box, and stops that step. */
export async function closeBox(keep = true) {
  if (!box.isConnected) return;
  if (keep && box.value !== (field.current?.value ?? "")) await take(field.current ?? {}, box.value);
  viewer.focus();
  box.remove();
  redraw();
  if (field.place) viewer.goTo(field.place);
}
