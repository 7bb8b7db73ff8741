// A document's line items. Its `values` are the cells of their grid, row after row.

import { $, count, element, written } from "./dom.js";
import { Field, button } from "./fields.js";

const BLANK = { value: "", text: "", start: 0 };

export class Items extends Field {
  title = "Line items";

  /** The slot at which the current row starts. */
  get first() {
    return this.slot - (this.slot % this.columns.length);
  }

  get shown() {
    return (this.values ?? []).slice(this.first, this.first + this.columns.length);
  }

  isProposed(values) {
    const texts = (cells) => JSON.stringify(cells.map(({ value }) => value));
    return this.proposal ? texts(values) === texts(this.proposal.values) : null;
  }

  put([value = BLANK]) {
    if (!this.current) this.add();
    this.draft = this.values.with(this.slot, value);
  }

  add() {
    this.slot = this.current ? this.first + this.columns.length : 0;
    this.draft = (this.values ?? []).toSpliced(this.slot, 0, ...this.columns.map(() => BLANK));
  }

  remove() {
    this.draft = (this.values ?? []).toSpliced(this.first, this.columns.length);
    if (!this.current) this.slot = Math.max(this.slot - this.columns.length, 0);
  }

  /** Goes on to the next row that is not accepted. */
  acceptRow() {
    const accepted = this.shown.map((own) => ({ ...own, check: false, accepted: true }));
    this.draft = this.values.toSpliced(this.first, accepted.length, ...accepted);
    const later = this.draft.findIndex((own, slot) => slot > this.slot && !own.accepted);
    this.slot = Math.max(later < 0 ? this.draft.findIndex((own) => !own.accepted) : later, 0);
  }

  lines() {
    const rows = this.values?.length / this.columns.length;
    return [element("li", { className: rows ? "" : "empty" }, rows ? `${count(rows)} ${rows > 1 ? "rows" : "row"}` : this.values ? "None" : "…")];
  }

  edits() {
    return [button("acceptRow", "Space", "Accept row "), button("type", "E", "Type "), button("add", "A", "Add row "), button("remove", "X", "Remove row ")];
  }

  drawGrid(index) {
    const body = element("tbody", {});
    (this.values ?? []).forEach((own, slot) => {
      if (slot % this.columns.length === 0) body.insertRow().append(element("th", {}, String(body.rows.length)));
      const state = own.accepted ? "decided" : own.check ? "doubtful" : this.state === "decided" ? "decided" : "proposed";
      const cell = written("td", own.value, { className: state, ariaCurrent: slot === this.slot, title: own.reason ?? own.value });
      Object.assign(cell.dataset, { field: index, slot }, slot === this.slot && { typed: "" });
      body.lastChild.append(cell);
    });
    const head = element("tr", {}, ...["", ...this.columns].map((name) => written("th", name)));
    $("items").replaceChildren(element("table", {}, element("thead", {}, head), body));
    body.querySelector("[data-typed]")?.scrollIntoView({ block: "nearest" });
  }
}
