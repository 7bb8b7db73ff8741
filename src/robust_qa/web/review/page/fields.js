// A document's fields: what each holds, what the person has changed in it, and their list.

import { $, element, written } from "./dom.js";
import { attachmentAt } from "./viewer.js";

export const box = element("input", { dir: "auto", ariaLabel: "Value", spellcheck: false });

const texts = (values) => JSON.stringify(values.map(({ value }) => value).sort());

export class Field {
  draft = null; // the values as changed, until they are saved
  drafts = []; // what it was before each change
  slot = 0; // the value that a selection replaces; one past the last adds a value
  skipped = false;

  constructor(cell) {
    Object.assign(this, cell, { title: cell.question }); // and label, from_table, earlier, proposal
  }

  get decided() {
    return this.label ?? this.from_table;
  }

  /** Null for as long as there is nothing to accept. */
  get values() {
    return this.draft ?? (this.decided ?? this.proposal)?.values ?? null;
  }

  get current() {
    return this.values?.[this.slot];
  }

  get choices() {
    return this.proposal?.choices ?? [];
  }

  get isJudged() {
    return this.proposal?.is_judged;
  }

  /** The values with their words. An answer has the model's evidence, until the person marks some. */
  get shown() {
    const evidence = (own) => this.isJudged && !own.text && this.choices.find(({ value }) => value === own.value);
    return (this.values ?? []).map((own) => evidence(own) || own);
  }

  /** Where to look. For "not here", that is the model's best guess. */
  get place() {
    return [this.current, this.shown[this.slot], ...this.shown, ...this.choices].find((v) => v?.text);
  }

  get state() {
    if (this.draft) return "changed";
    if (this.decided) return "decided";
    if (!this.proposal) return "waiting";
    return this.proposal.check ? "doubtful" : "proposed";
  }

  isProposed(values) {
    return this.proposal ? texts(values) === texts(this.proposal.values) : null;
  }

  /** In place of the value at `slot`. Each value stands once. */
  put(values) {
    const all = (this.values ?? []).toSpliced(this.slot, 1, ...values);
    const isTwin = (own) => !values.includes(own) && values.some(({ value }) => value === own.value);
    this.draft = all.filter((own) => !isTwin(own));
    this.slot = Math.max(values.length ? this.draft.indexOf(values[0]) : this.slot - 1, 0);
  }

  beside(by) {
    return (this.slot + by + this.values?.length) % this.values?.length || 0;
  }

  add() {
    this.slot = this.values?.length ?? 0;
  }

  remove() {
    this.put([]);
  }

  /** Of several answers, one is ticked or unticked. A single one keeps the marked evidence. */
  choose(choice) {
    if (!this.isJudged) return this.put([choice]);
    const [{ value }, several] = [choice, this.proposal.is_list];
    const ticked = this.values.findIndex((own) => own.value === value);
    this.slot = !several ? 0 : ticked < 0 ? this.values.length : ticked;
    this.put(!value || (several && ticked >= 0) ? [] : [{ text: "", ...this.current, value }]);
  }

  markEvidence(span) {
    if (!this.current) throw new Error("Choose an answer first, and then mark the words that it rests on.");
    this.put([{ ...span, value: this.current.value }]);
  }

  reset() {
    [this.draft, this.slot] = [null, 0];
  }

  lines(isCurrent, isTable) {
    const lines = this.shown.map((own, slot) => valueLine(this, own, slot, isCurrent, isTable));
    if (!lines.length || (isCurrent && this.slot === lines.length)) {
      const words = lines.length ? "Select or type another value" : this.values ? "Not here" : "…";
      lines.push(element("li", { className: "empty", ariaCurrent: isCurrent }, words));
    }
    if (isCurrent) (lines[this.slot] ?? lines[0]).dataset.typed = "";
    return lines;
  }

  edits() {
    return [button("type", "E", "Type "), !this.isJudged && button("add", "A", "Add ")];
  }
}

function status({ state, label, proposal }) {
  if (state === "changed") return "Not saved";
  if (state === "decided") return label ? "Saved" : "In your table";
  if (state === "waiting") return "Reading…";
  if (!proposal.confidence) return state === "doubtful" ? "Check" : "";
  const sure = `${Math.min(Math.round(100 * proposal.confidence), 99)}% sure`;
  return state === "doubtful" ? `Check · ${sure}` : sure;
}

export function button(action, key, ...words) {
  const made = element("button", {}, ...words, key && element("kbd", {}, key));
  made.dataset.action = action;
  return made;
}

function valueLine(field, own, slot, isCurrent, isTable) {
  const quoted = own.text.replace(/\s+/g, " ");
  const source = own.text ? quoted !== own.value && written("small", quoted) : element("small", {}, "not in the text");
  const attachment = own.text && attachmentAt(own.start);
  const notes = [isCurrent && isTable && source, attachment && written("small", `in ${attachment}`)];
  const line = element("li", {}, element("div", {}, written("b", own.value), ...notes));
  line.dataset.slot = slot;
  line.ariaCurrent = isCurrent && slot === field.slot;
  if (isCurrent && isTable && slot === field.slot) {
    line.append(Object.assign(button("remove", "", "×"), { title: "Remove (X)", ariaLabel: "Remove" }));
  }
  return line;
}

function details(field, isTable) {
  const choices = field.choices.map((choice, n) => {
    const key = n < 9 && element("kbd", {}, String(n + 1));
    const made = button(`choose ${n}`, "", key, written("span", choice.value || "blank"));
    const isTaken = field.values.some(({ value }) => value === choice.value) || !(choice.value || field.values.length);
    return Object.assign(made, { title: choice.text }, field.isJudged && { ariaPressed: isTaken });
  });
  const earlier = field.earlier?.values.map(({ value }) => value).join("; ") || "not here";
  const reasons = field.decided ? [] : [
    field.earlier && `Your earlier label, “${earlier}”, has no place in today's text.`,
    field.proposal?.reason,
  ];
  return [
    element("p", { className: "reason" }, reasons.filter(Boolean).join(" ")),
    element("div", { className: "choices" }, ...choices),
    field.isJudged && element("small", {}, "Drag across the sentence that decides it, to teach the model."),
    element("div", { className: "edits" }, ...(isTable ? field.edits() : []), field.label && button("clear", "Del", "Clear ")),
  ];
}

export function draw(fields, current, isTable) {
  const items = fields.map((field, index) => {
    const isCurrent = field === current;
    const item = element(
      "li",
      { className: field.state, ariaCurrent: isCurrent },
      element("div", { className: "heading" }, written("h2", field.title), element("span", {}, status(field))),
      element("ul", {}, ...field.lines(isCurrent, isTable)),
      ...(isCurrent ? details(field, isTable) : []),
    );
    item.dataset.field = index;
    return item;
  });
  $("fields").replaceChildren(...items);
  items[fields.indexOf(current)].scrollIntoView({ block: "nearest" });
  document.body.dataset.state = current.state;
  $("items").hidden = !current.columns;
  current.drawGrid?.(fields.indexOf(current));
}
