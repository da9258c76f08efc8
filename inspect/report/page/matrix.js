// Who sent how much to whom: a table for a few ranks, and a picture for many.

const LARGEST_TABLE = 12;
const MARGIN = data.parties > 100000 ? 60 : 46;
const LABEL = 30;

// A cell is [place, messages, their bytes], and the same of work requests, operations and accesses.
const LAYERS = [{ name: "MPI messages", noun: "message", at: 1 },
                { name: "Puts, gets and atomics on windows", noun: "operation", at: 7 },
                { name: "UCX and libfabric, with collectives", noun: "operation", at: 5 },
                { name: "Verbs, with collectives and protocol", noun: "work request", at: 3 }];

function volumesOf({ at }) {
  const volumes = new Map(data.matrix.cells.filter(cell => cell[at])
    .map(cell => [cell[0], { count: cell[at], bytes: cell[at + 1] }]));
  const most = [...volumes.values()].reduce((top, volume) => Math.max(top, volume.bytes), 0);
  volumes.forEach(volume => { volume.weight = Math.sqrt(volume.bytes / (most || 1)); });
  return { volumes, most };
}

const fullBytes = value =>
  isRounded(value) ? `${bytes(value)} (${exactBytes(value)})` : exactBytes(value);

const blockName = index => data.matrix.blocks[index].name;

function matrixTable(layer) {
  const { side } = data.matrix, { volumes } = volumesOf(layer), all = [...Array(side).keys()];
  const shade = weight => `color-mix(in srgb, var(--message) ${15 + 85 * weight}%, transparent)`;
  const cell = volume => !volume ? el("td.number.faint.none", "–") : el("td.number",
    { style: `background: ${shade(volume.weight)}` },
    volumeText(volume.bytes), el("div", counted(volume.count, layer.noun)));
  return el("div.fits", table("table.grid",
    ["from", ...all.map(to => el("th.number", `to ${blockName(to)}`))],
    all.map(from => el("tr", el("th.tight", { scope: "row" }, blockName(from)),
                       all.map(to => cell(volumes.get(from * side + to)))))));
}

function drawMatrix(canvas, volumes, size, cursor) {
  const { side, blocks } = data.matrix, extent = side * size;
  const pen = prepare(canvas, MARGIN + extent + LABEL, AXIS + extent + 2);
  box(pen, colours.stripe, MARGIN, AXIS, extent, extent);
  volumes.forEach(({ weight }, place) => {
    pen.globalAlpha = 0.3 + 0.7 * weight;
    box(pen, colours.accent, MARGIN + place % side * size, AXIS + Math.floor(place / side) * size,
        size, size);
  });
  pen.globalAlpha = 1;
  const step = Math.ceil(Math.max(side / 8, (MARGIN - 10) / size));
  for (let i = 0; (side - i) * size >= 12; i += step) {
    const name = `${blocks[i].rank ?? ""}`;
    write(pen, colours.faint, name, MARGIN + i * size, AXIS / 2);
    write(pen, colours.faint, name, MARGIN - 6 - pen.measureText(name).width, AXIS + i * size + 6);
  }
  pen.strokeStyle = colours.ink;
  pen.lineWidth = 2;
  pen.strokeRect(MARGIN + cursor.to * size - 1, AXIS + cursor.from * size - 1, size + 2, size + 2);
}

function matrixPicture(layer) {
  const { side, block } = data.matrix, { volumes, most } = volumesOf(layer);
  const cursor = { from: 0, to: 0 };
  let size = 1;
  const status = el("p", { role: "status" });
  const moves = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
  const point = (from, to) => {
    Object.assign(cursor, { from: clamp(from, 0, side - 1), to: clamp(to, 0, side - 1) });
    const volume = volumes.get(cursor.from * side + cursor.to);
    status.textContent = `From ${blockName(cursor.from)} to ${blockName(cursor.to)}: ` +
      (volume ? `${fullBytes(volume.bytes)} in ${counted(volume.count, layer.noun)}` : "nothing");
    drawMatrix(canvas, volumes, size, cursor);
  };
  const follow = pointer => {
    const { x, y } = pointOn(canvas, pointer);
    point(Math.floor((y - AXIS) / size), Math.floor((x - MARGIN) / size));
  };
  const canvas = el("canvas", {
    tabindex: 0, role: "application", "aria-label": "Matrix; the arrow keys move over it",
    pointermove: follow,
    pointerdown: follow,
    keydown: key => {
      if (!moves[key.key]) return;
      key.preventDefault();
      point(cursor.from + moves[key.key][0], cursor.to + moves[key.key][1]);
    },
  });
  const [heaviest] = [...volumes].find(([, volume]) => volume.bytes === most);
  Object.assign(cursor, { from: Math.floor(heaviest / side), to: heaviest % side });
  redraws.push(() => {
    const room = Math.max(canvas.parentElement.clientWidth - MARGIN - LABEL, 1);
    size = Math.min(Math.floor(512 / side), room / side);
    point(cursor.from, cursor.to);
  });
  return [
    el("p.faint", `Senders down, receivers across. The strongest shade is ${fullBytes(most)}. `,
       block > 1 && `Each square adds up ${block} by ${block} ranks. `,
       "Point at a square, tap it, or use the arrow keys."),
    el("div", canvas), status,
  ];
}

function showMatrix() {
  const used = LAYERS.filter(({ at }) => data.matrix.cells.some(cell => cell[at]));
  const draw = data.matrix.side <= LARGEST_TABLE ? matrixTable : matrixPicture;
  add($("#matrix"), used.length
    ? el(data.matrix.side > 4 && draw === matrixTable ? "div" : "div.columns",
         used.map(layer => el("div", el("h3", layer.name), draw(layer))))
    : el("p.faint", "No message between two ranks was seen."));
}
