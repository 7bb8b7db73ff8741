// The text pane. Offsets that enter or leave it count Unicode characters, as Python does;
// only in here do they count UTF-16 units, as JavaScript and the DOM do.

import { $, pointIn, written } from "./dom.js";
import { nextEdge, wholeCharacters, wholeWords } from "./words.js";

const pane = $("text-pane");
const article = $("text");
const MOST_HITS = 1000;

const ALIKE = ["'’‘ʼ`´", '"“”„«»', "-‐‑–—−"];
const UNSEEN = String.raw`[\u00ad\u200b-\u200d]*`;

/** Counted from 1 through all attachments; 0 in a part that has no pages, as an email's own text. */
export function pageAt({ page_starts, attachments }, offset) {
  const index = page_starts.findLastIndex((start) => start <= offset);
  return attachments.some(({ start }) => page_starts[index] < start && start <= offset) ? 0 : index + 1;
}

function patternOf(character) {
  const alike = ALIKE.find((signs) => signs.includes(character));
  if (alike || /\s/.test(character)) return alike ? `[${alike}]` : "\\s+";
  return `(?:${character.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&")}${/\p{L}/u.test(character) ? `|${character.normalize("NFD")}` : ""})`;
}

export class Passage {
  constructor(doc) {
    const { text, page_starts: pageStarts } = doc;
    [this.doc, this.text] = [doc, text];
    this.pairs = Array.from(text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index);
    const files = new Map(doc.attachments.map(({ start, name }) => [this.units(start), name]));
    const pages = new Map(pageStarts.map((start, index) => [this.units(start), index + 1]));
    const lines = Array.from(text.matchAll(/\n(?=[^\r\n])/g), (match) => match.index + 1);
    this.starts = [...new Set([0, ...lines, ...pages.keys(), ...files.keys()])].sort((a, b) => a - b);
    const paragraphs = new DocumentFragment();
    this.starts.forEach((start, index) => {
      const paragraph = paragraphs.appendChild(written("p", text.slice(start, this.starts[index + 1])));
      if (pages.has(start)) paragraph.dataset.page = pages.get(start);
      if (files.has(start)) paragraph.dataset.attachment = files.get(start);
    });
    article.replaceChildren(paragraphs);
    pane.scrollTop = this.scrolledTo = 0;
  }

  units(characters) {
    return characters + 1 + this.pairs.findLastIndex((unit, before) => unit - before < characters);
  }

  characters(units) {
    return units - 1 - this.pairs.findLastIndex((unit) => unit < units);
  }

  range(span) {
    const point = (units) => {
      const index = this.starts.findLastIndex((start) => start <= units);
      return [article.children[index].firstChild, units - this.starts[index]];
    };
    const start = this.units(span.start);
    const range = new Range();
    range.setStart(...point(start));
    range.setEnd(...point(Math.min(start + span.text.length, this.text.length)));
    return range;
  }

  highlight(name, spans) {
    const ranges = spans.filter((span) => span.text).map((span) => this.range(span));
    CSS.highlights.set(name, new Highlight(...ranges));
  }

  scrollTo(span, share = 0.35) {
    const top = this.range(span).getBoundingClientRect().top - pane.getBoundingClientRect().top;
    pane.scrollTop += top - pane.clientHeight * share;
    this.scrolledTo = pane.scrollTop;
  }

  /** The page that the person has scrolled to: that of `span` for as long as it is in sight. */
  pageScrolledTo(span) {
    if (pane.scrollTop === this.scrolledTo) return null;
    const { top, bottom } = pane.getBoundingClientRect();
    const box = this.range(span).getBoundingClientRect();
    if (box.bottom > top && box.top < bottom) return pageAt(this.doc, span.start);
    const middle = pane.scrollTop + pane.clientHeight / 2;
    const firsts = [...article.querySelectorAll("[data-page]")];
    return Number(firsts.findLast((first) => first.offsetTop <= middle)?.dataset.page);
  }

  /** Between which characters the pointer is. Outside the pane, that is the nearest in sight. */
  offsetAt(event) {
    const [x, y] = pointIn(pane, event);
    const first = article.firstChild.getBoundingClientRect();
    const last = article.lastChild.getBoundingClientRect();
    const caret = document.caretPositionFromPoint(
      Math.min(Math.max(x, first.left + 1), first.right - 1),
      Math.min(Math.max(y, first.top + 1), last.bottom - 1),
    );
    if (!caret || !article.contains(caret.offsetNode)) return null;
    const before = new Range();
    before.setStart(article, 0);
    before.setEnd(caret.offsetNode, caret.offset);
    return this.characters(before.toString().length);
  }

  /** Of the words on either side of `offset`. There is none beside the end of a line. */
  wordUnder({ clientX: x, clientY: y }, offset) {
    const holds = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
    const words = [offset, Math.max(offset - 1, 0)].map((start) => this.between(start, start + 1));
    return words.find((word) => word && [...this.range(word).getClientRects()].some(holds));
  }

  between(start, end, exact) {
    return this.tidied(this.units(start), this.units(end), exact);
  }

  /** The span with its start (side 0) or its end (side 1) moved by a word. */
  resized(span, side, forwards) {
    const edges = [this.units(span.start), this.units(span.start) + span.text.length];
    edges[side] = nextEdge(this.text, edges[side], side, forwards);
    return this.tidied(...edges, true);
  }

  /** Whatever the letter case or the shape of quotes and dashes, and wherever a line breaks. */
  find(words) {
    const escaped = [...words.trim().replace(/\s+/g, " ").normalize()].map(patternOf).join(UNSEEN);
    const hits = [];
    for (const hit of escaped ? this.text.matchAll(new RegExp(escaped, "giu")) : []) {
      if (hits.push({ text: hit[0], start: this.characters(hit.index) }) === MOST_HITS) break;
    }
    return hits;
  }

  /** A span without the spaces around it and, unless `exact`, in whole words. */
  tidied(start, end, exact) {
    const raw = this.text.slice(start, end);
    if (!raw.trim()) return null;
    start += raw.length - raw.trimStart().length;
    end -= raw.length - raw.trimEnd().length;
    if (!exact) [start, end] = wholeWords(this.text, start, end);
    [start, end] = wholeCharacters(this.text, start, end);
    return { text: this.text.slice(start, end), start: this.characters(start) };
  }
}
