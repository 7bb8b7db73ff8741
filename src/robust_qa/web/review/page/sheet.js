// The picture of a page, with spans marked on it.

import { remembering, request } from "./api.js";
import { $, element, pointIn } from "./dom.js";

const pane = $("sheet-pane");
const sheet = $("sheet");
const NEAR = 0.03; // of the page's width, within which a drag may start beside a word

export const load = remembering(async (path) => {
  const { image: src, characters } = await request(path);
  const image = Object.assign(new Image(), { src, alt: "The page" });
  await image.decode();
  return { image, characters };
});

let wanted = null, shown = null, loading = false;
let characters = [];
let marks = {}, target = null;

export function clear(hasPages) {
  [wanted, shown, characters, marks, pane.hidden] = [null, null, [], {}, !hasPages];
  sheet.style.visibility = "hidden";
}

/** Pages that are turned past while another loads are never asked for. */
export async function show(path) {
  wanted = path;
  sheet.ariaBusy = wanted !== shown;
  if (loading || wanted === shown) return;
  loading = true;
  const loaded = await load(path).finally(() => (loading = false));
  if (wanted !== path) return wanted && show(wanted);
  [shown, characters] = [path, loaded.characters];
  sheet.firstElementChild.replaceWith(loaded.image);
  sheet.style.visibility = "";
  sheet.ariaBusy = false;
  draw();
  scrollTo(target);
}

function boxesOf(span) {
  const end = span.start + [...span.text].length;
  return characters.filter(({ at }) => span.start <= at && at < end).map(({ box }) => box);
}

function linesOf(span) {
  const lines = [];
  for (const box of boxesOf(span)) {
    const line = lines.at(-1);
    const middle = (box[1] + box[3]) / 2;
    if (line && line[1] < middle && middle < line[3]) {
      [line[0], line[2]] = [Math.min(line[0], box[0]), Math.max(line[2], box[2])];
    } else lines.push([...box]);
  }
  return lines;
}

export function mark(name, spans) {
  marks[name] = spans;
  draw();
}

function draw() {
  const made = Object.entries(marks).flatMap(([className, spans]) =>
    spans.flatMap(linesOf).map(([left, top, right, bottom]) => {
      const box = element("i", { className });
      box.style.inset = [top, 1 - right, 1 - bottom, left].map((x) => `${100 * x}%`).join(" ");
      return box;
    }),
  );
  $("boxes").replaceChildren(...made);
}

export function scrollTo(span = target) {
  target = span;
  const [left, top, right] = (span && linesOf(span)[0]) ?? [0, 0, 0];
  pane.scrollTop = top * sheet.clientHeight - pane.clientHeight * 0.35;
  pane.scrollLeft = ((left + right) / 2) * sheet.clientWidth - pane.clientWidth / 2;
}

/** The offset of the nearest character. With `close`, there is none on blank paper. */
export function characterAt(event, close) {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  const point = pointIn(pane, event);
  const [x, y] = [(point[0] - left) / width, (point[1] - top) / height];
  // Staying on the line matters more than being near within it.
  const distance = ({ box }) =>
    Math.max(box[0] - x, x - box[2], 0) + 10 * Math.max(box[1] - y, y - box[3], 0);
  if (!characters.length || wanted !== shown) return null;
  const nearest = characters.reduce((best, next) => (distance(next) < distance(best) ? next : best));
  return close && distance(nearest) > NEAR ? null : nearest.at;
}
