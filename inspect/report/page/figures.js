// The tables of `verbscope stats`.

const volumeText = value => [bytes(value), isRounded(value) && el("div.exact", exactBytes(value))];
const UNITS = { text: text => text, number, bytes: volumeText, time: duration,
                qpn: value => `0x${value.toString(16)}` };

function figuresTable({ key, title, columns, rows: values, count }) {
  const spec = (tag, { unit }) => unit === "text" ? tag : `${tag}.number`;
  const cell = (value, i) =>
    el(spec("td", columns[i]), value === null ? "–" : value && UNITS[columns[i].unit](value));
  return el("details", { open: key === "waiting" && count <= 8 ? "" : null },
    el("summary", title),
    el("div.fits", table("table", columns.map(column => el(spec("th", column), column.title)),
                            values.map(row => el("tr", row.map(cell))))),
    count > values.length && el("p.faint",
      `And ${number(count - values.length)} more; verbscope stats --all prints them.`));
}

function showFigures() {
  const { waiting, notes, tables } = data.figures;
  add($("#figures"), waiting && el("p", `${waiting}.`),
      notes.map(note => el("p.note", `Note: ${note}.`)), tables.map(figuresTable));
}
