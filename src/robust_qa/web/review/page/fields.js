// A document's fields: what each holds, what the person has changed in it, and their list.

import { $, element, written } from "./dom.js";

const texts = (values) => JSON.stringify(values.map(({ value }) => value).sort());

export class Field {
  draft = null; // the values as changed, until they are saved
  slot = 0; // the value that a selection replaces; one past the last adds a value
  skipped = false;

  constructor(cell) {
    Object.assign(this, cell); // question, label, from_table, proposal
  }

  get decided() {
    return this.label ?? this.from_table;
  }

  /** Null for as long as there is nothing to accept. */
  get values() {
    return this.draft ?? (this.decided ?? this.proposal)?.values ?? null;
  }

  get choices() {
    return this.proposal?.choices ?? [];
  }

  /** Where to look. For "not here", that is the model's best guess. */
  get place() {
    return [this.values?.[this.slot], ...(this.values ?? []), ...this.choices].find((v) => v?.text);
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

  reset() {
    [this.draft, this.slot] = [null, 0];
  }
}

function status({ state, label, proposal }) {
  if (state === "changed") return "Not saved";
  if (state === "decided") return label ? "Saved" : "In your table";
  if (state === "waiting") return "Reading…";
  const sure = `${Math.min(Math.round(100 * proposal.confidence), 99)}% sure`;
  return state === "doubtful" ? `Check · ${sure}` : sure;
}

function button(action, key, ...words) {
  const made = element("button", {}, ...words, key && element("kbd", {}, key));
  made.dataset.action = action;
  return made;
}

function valueLine(field, own, slot, isCurrent, isTable) {
  const quoted = own.text.replace(/\s+/g, " ");
  const source = own.text ? quoted !== own.value && written("small", quoted) : element("small", {}, "typed");
  const line = element("li", {}, element("div", {}, written("b", own.value), isCurrent && isTable && source));
  line.dataset.slot = slot;
  line.ariaCurrent = isCurrent && slot === field.slot;
  if (isCurrent && isTable && slot === field.slot) {
    line.append(Object.assign(button("remove", "", "×"), { title: "Remove (X)", ariaLabel: "Remove" }));
  }
  return line;
}

function details(field, isTable) {
  const choices = field.choices.map((choice, n) => {
    const made = button(`choice${n + 1}`, "", element("kbd", {}, String(n + 1)), written("span", choice.value));
    return Object.assign(made, { title: choice.text });
  });
  const edits = [
    isTable && button("type", "E", "Type "),
    isTable && button("add", "A", "Add "),
    field.label && button("clear", "Del", "Clear "),
  ];
  return [
    !field.decided && field.proposal?.reason && element("p", { className: "reason" }, field.proposal.reason),
    element("div", { className: "choices" }, ...choices),
    element("div", { className: "edits" }, ...edits),
  ];
}

export function draw(fields, current, isTable) {
  const items = fields.map((field, index) => {
    const [isCurrent, values] = [field === current, field.values ?? []];
    const lines = values.map((own, slot) => valueLine(field, own, slot, isCurrent, isTable));
    if (!values.length || (isCurrent && field.slot === values.length)) {
      const words = values.length ? "Select or type another value" : field.values ? "Not here" : "…";
      lines.push(element("li", { className: "empty", ariaCurrent: isCurrent }, words));
    }
    const item = element(
      "li",
      { className: field.state, ariaCurrent: isCurrent },
      element("div", { className: "heading" }, written("h2", field.question), element("span", {}, status(field))),
      element("ul", {}, ...lines),
      ...(isCurrent ? details(field, isTable) : []),
    );
    item.dataset.field = index;
    return item;
  });
  $("fields").replaceChildren(...items);
  items[fields.indexOf(current)].scrollIntoView({ block: "nearest" });
  document.body.dataset.state = current.state;
}

/** Puts a box in place of the current value. Gives what was typed, or null after Esc. */
export function askForValue(field) {
  const before = field.values?.[field.slot]?.value ?? "";
  const box = element("input", { value: before, dir: "auto", ariaLabel: "Value", spellcheck: false });
  $("fields").querySelector("ul > [aria-current=true]").replaceChildren(box);
  box.focus();
  box.select();
  return new Promise((resolve) => {
    box.onblur = () => document.hasFocus() && resolve(box.value === before ? null : box.value);
    box.onkeydown = (event) => {
      if (event.key === "Escape") resolve(null);
      if (event.key === "Enter" && !event.isComposing) box.onblur();
    };
  });
}
