// What every part of the page needs. Users' text enters the page as text, and never as markup.

export const $ = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu;

/** By most of its letters. The browser goes by the first, which may be a Latin name's. */
export function directionOf(text) {
  const letters = (text.slice(0, 2000).match(/\p{L}/gu) ?? []).join("");
  return 2 * (letters.match(RIGHT_TO_LEFT)?.length ?? 0) > letters.length ? "rtl" : "ltr";
}

export const written = (tag, text, properties = {}) =>
  element(tag, { dir: directionOf(text), ...properties }, text);

export function notify(message) {
  $("notice").textContent = message;
  $("notice").hidden = !message;
}

/** Only a real drag selects: a click wobbles by a pixel or two. */
export function onDrag(area, { start, move, end }) {
  let from = null, dragging = false;
  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.pointerType === "touch") return;
    [from, dragging] = [event, false];
    area.setPointerCapture(event.pointerId);
    start(event);
  });
  area.addEventListener("pointermove", (event) => {
    if (!from) return;
    dragging ||= Math.hypot(event.clientX - from.clientX, event.clientY - from.clientY) > 4;
    if (dragging) move(event);
  });
  area.addEventListener("lostpointercapture", () => {
    if (from && dragging) end();
    from = null;
  });
}

/** The pointer, held inside the pane. Past its top or bottom, the pane scrolls a little. */
export function pointIn(pane, { clientX, clientY }) {
  const { left, top } = pane.getBoundingClientRect();
  const x = Math.min(Math.max(clientX, left + 4), left + pane.clientWidth - 4);
  const y = Math.min(Math.max(clientY, top + 4), top + pane.clientHeight - 4);
  pane.scrollTop += Math.min(Math.max(clientY - y, -12), 12);
  return [x, y];
}
