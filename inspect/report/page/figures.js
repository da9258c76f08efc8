// The tables of `verbscope stats`.

const volumeText = value => [bytes(value), isRounded(value) && el("div.exact", exactBytes(value))];
const UNITS = { text: text => text, number, bytes: volumeText, time: duration,
                qpn: value => `0x${value.toString(16)}` };

// A group's cell is a text where it names ranks, and [least, most] where they differ.
function figureText(value, unit) {
  if (value === null) return "–";
  if (!Array.isArray(value)) return typeof value === "string" ? value : value && UNITS[unit](value);
  return [...new Set(value.map(unit === "bytes" ? bytes : UNITS[unit]))].join(" to ");
}

function figuresTable({ key, title, columns, rows: single, groups: like, count }) {
  const values = like?.rows ?? single, more = like ? like.more : count - single.length;
  const spec = (tag, { unit }) => unit === "text" ? tag : `${tag}.number`;
  const head = column => el(spec("th", column), column.title, column.partial && "*");
  const cell = (value, i) => el(spec("td", columns[i]), figureText(value, columns[i].unit));
  return el("details", { open: key === "waiting" && values.length <= 8 ? "" : null },
    el("summary", title),
    el("div.fits", table("table", columns.map(head),
                         values.map(row => el("tr", row.map(cell))))),
    columns.some(column => column.partial) && el("p.faint", "* Lacks what is not in the trace."),
    like && el("p.faint", "Like ranks share a row, which has the figures of each."),
    more > 0 && el("p.faint", `And ${number(more)} more; verbscope stats --all prints them.`));
}

function showFigures() {
  const { waiting, where, notes, tables } = data.figures;
  add($("#figures"), waiting && el("p", `${waiting}.`), where && el("p", `${where}.`),
      notes.map(note => el("p.note", `Note: ${note}.`)), tables.map(figuresTable));
}
