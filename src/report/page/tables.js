// Tables to sort and filter, and the notes.

const ROWS_AT_ONCE = 100;
const NOTES_AT_ONCE = 4;
const collator = new Intl.Collator(undefined, {numeric: true});

/** A cell is [text, tone, order]. Cells without an order follow those with one, whichever the direction. */
function compareCells(a, b, direction) {
  const [hasA, hasB] = [a[2] != null, b[2] != null];
  if (hasA && hasB) return direction * (a[2] - b[2]);
  return hasA !== hasB ? hasB - hasA : direction * collator.compare(a[0], b[0]);
}

class TableView {
  /** `pick` is called with a row when the user picks it. */
  constructor(section, pick) {
    Object.assign(this, {section, pick, rows: section.rows, shown: ROWS_AT_ONCE, order: null, picked: null});
    this.outcomeColumn = section.columns.findIndex(([title], i) => i < 3 && ["status", "verdict"].includes(title));
    this.headers = section.columns.map(([title, numeric], column) => {
      const button = element("button", {type: "button", click: () => this.sortBy(column)}, title);
      return element("th", {class: numeric ? "numeric" : "", scope: "col"}, button);
    });
    this.body = element("tbody");
    this.count = element("span", {class: "faint"});
    this.more = element("button", {type: "button", class: "more", click: () => this.showMore()}, "Show more");
    this.total = element("tfoot", {}, section.total.length > 0 && this.rowElement({cells: section.total}));
    const head = element("thead", {}, element("tr", {}, this.headers));
    const table = element("table", {class: section.topic}, head, this.body, this.total);
    this.scroller = element("div", {class: "scroller"}, table);
    this.draw();
  }

  asCard() {
    const explained = this.section.columns.filter(([, , meaning]) => meaning);
    const terms = explained.flatMap(([title, , meaning]) => [element("dt", {}, title), element("dd", {}, meaning)]);
    const legend = terms.length > 0 && element("dl", {class: "meanings faint"}, terms);
    return card(this.section.title || "Cases", this.count, this.scroller, this.more, legend);
  }

  keepRows(wanted) {
    this.rows = this.section.rows.filter(wanted);
    this.shown = ROWS_AT_ONCE;
    this.draw();
  }

  sortBy(column) {
    this.order = {column, direction: this.order?.column === column ? -this.order.direction : 1};
    this.headers.forEach((header) => header.removeAttribute("aria-sort"));
    this.headers[column].setAttribute("aria-sort", this.order.direction > 0 ? "ascending" : "descending");
    this.draw();
  }

  showMore() {
    this.shown += 4 * ROWS_AT_ONCE;
    this.draw();
  }

  mark(row) {
    this.picked = row;
    [...this.body.children].forEach((line, i) => line.classList.toggle("picked", this.rows[i] === row));
  }

  draw() {
    if (this.order) {
      const {column, direction} = this.order;
      this.rows = [...this.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
    }
    this.body.replaceChildren(...this.rows.slice(0, this.shown).map((row) => this.rowElement(row)));
    this.mark(this.picked);
    const [kept, all] = [this.rows.length, this.section.rows.length];
    this.count.textContent = kept < all ? `${kept} of ${all} rows` : all > ROWS_AT_ONCE ? `${all} rows` : "";
    this.total.hidden = kept < all; // it sums up all of them
    this.more.hidden = kept <= this.shown;
  }

  rowElement(row) {
    const cells = row.cells.map((cell, column) => {
      const [text, tone = "plain"] = cell;
      const content = column === this.outcomeColumn && text ? pill(cell) : text;
      const details = column === 0 ? (row.details ?? []).map((line) => element("small", {}, line)) : [];
      return element("td", {class: this.section.columns[column][1] ? `${tone} numeric` : tone}, content, details);
    });
    if (!row.cases?.length) return element("tr", {}, cells);
    const keydown = (event) => event.key === "Enter" && this.pick(row);
    return element("tr", {tabindex: 0, click: () => this.pick(row), keydown}, cells);
  }
}

function noteElement({tag, subject, lines}) {
  const [first, ...rest] = lines;
  const code = rest.join("\n");
  const text = [subject && element("strong", {}, `${subject}: `), first, code && element("pre", {}, code)];
  return element("div", {class: "note"}, pill(tag), element("div", {}, text));
}

/** The gravest first; the rest come on request. */
function notesCard(notes) {
  const rank = (note) => ["bad", "doubtful", "faint"].indexOf(note.tag[1]);
  const waiting = [...notes].sort((a, b) => rank(a) - rank(b));
  const list = element("div");
  const more = element("button", {type: "button", class: "more", click: () => show(ROWS_AT_ONCE)});
  const show = (count) => {
    list.append(...waiting.splice(0, count).map(noteElement));
    more.textContent = `${waiting.length} more`;
    more.hidden = waiting.length === 0;
  };
  show(NOTES_AT_ONCE);
  return card("", null, list, more);
}

