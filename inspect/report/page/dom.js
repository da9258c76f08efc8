// Making elements and canvases. Text always goes in as text, never as markup.

const $ = selector => document.querySelector(selector);
const isGiven = value => value !== null && value !== undefined && value !== false;

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(isGiven));
  return node;
}

// el("td.number", { click: handler, title: "..." }, children...). The attributes may be left out.
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const given = children[0]?.constructor === Object ? children.shift() : {};
  return furnish(document.createElement(tag), { class: classes.join(" ") || null, ...given },
                 children);
}

function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const add = (parent, ...children) => furnish(parent, {}, children);
const link = (action, ...children) =>
  el("button.link", { type: "button", click: moving(action) }, children);

// A title is a text, or the `th` itself. Each cell has its column's, for when it is stacked.
function table(spec, titles, rows) {
  const heads = titles.map(title => title instanceof Node ? title : el("th", title));
  const body = el("tbody", rows);
  for (const cell of body.querySelectorAll("td")) {
    cell.dataset.title = heads[cell.cellIndex].textContent;
  }
  return el(spec, el("thead", el("tr", heads)), body);
}

// The theme's colours, by their names in themes.css.
const colours = {};
const redraws = [];

function redraw() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ["card", "stripe", "line", "ink", "faint", "accent", "chosen", "bad",
                      "bad-ground", "warn", "message", "collective", "wait", "other", "summary"]) {
    colours[name] = style.getPropertyValue(`--${name}`).trim();
  }
  redraws.forEach(draw => draw());
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  $("#theme").textContent = theme === "dark" ? "Light" : "Dark";
  redraw();
}

function followTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => setTheme(dark.matches ? "dark" : "light");
  follow();
  dark.addEventListener("change", follow);
  $("#theme").addEventListener("click", () =>
    setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
}

const FONT = "12px system-ui, sans-serif";

// Clears it, and returns a context that draws in CSS pixels.
function prepare(canvas, width, height) {
  const density = paper.isInUse ? 2 : devicePixelRatio;
  canvas.width = Math.round(width * density);
  canvas.height = Math.round(height * density);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return pen;
}

// In the pixels that the canvas was drawn in, at whatever size it is shown.
function pointOn(canvas, { clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return { x: (clientX - left) * parseFloat(canvas.style.width) / width,
           y: (clientY - top) * parseFloat(canvas.style.height) / height };
}

function box(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

// Shortened to `room` pixels, and left out where next to nothing of it would fit.
function write(pen, colour, text, x, y, room = Infinity) {
  if (room < 24) return;
  const width = pen.measureText(text).width;
  const letters = Math.floor(text.length * room / width) - 2;
  if (width > room && letters < 5) return;
  pen.fillStyle = colour;
  pen.fillText(width > room ? `${text.slice(0, letters)}…` : text, x, y);
}
