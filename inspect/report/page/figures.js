// The tables of `verbscope stats`.

const volumeText = value => [bytes(value), isRounded(value) && el("div.exact", exactBytes(value))];
const UNITS = { text: text => text, number, bytes: volumeText, time: duration,
                qpn: value => `0x${value.toString(16)}` };

function figuresTable({ key, title, columns, rows: values, count }) {
  const spec = (tag, { unit }) => unit === "text" ? tag : `${tag}.number`;
  const head = column => el(spec("th", column), column.title, column.partial && "*");
  const cell = (value, i) =>
    el(spec("td", columns[i]), value === null ? "–" : value && UNITS[columns[i].unit](value));
  return el("details", { open: key === "waiting" && count <= 8 ? "" : null },
    el("summary", title),
    el("div.fits", table("table", columns.map(head),
                         values.map(row => el("tr", row.map(cell))))),
    columns.some(column => column.partial) && el("p.faint", "* Lacks what is not in the trace."),
    count > values.length && el("p.faint",
      `And ${number(count - values.length)} more; verbscope stats --all prints them.`));
}

function showFigures() {
  const { waiting, where, notes, tables } = data.figures;
  add($("#figures"), waiting && el("p", `${waiting}.`), where && el("p", `${where}.`),
      notes.map(note => el("p.note", `Note: ${note}.`)), tables.map(figuresTable));
}
