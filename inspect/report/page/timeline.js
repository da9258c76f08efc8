// The timeline's rows, and what keys, the pointer and the buttons do to it.

const frame = $("#lanes");
const sheet = frame.querySelector("canvas");
const rows = { order: lanes, shape: TALL };

const topOf = lane => AXIS + lane.row * rows.shape.height - frame.scrollTop;

function drawTimeline() {
  const { order, shape } = rows;
  sheet.parentElement.style.height = `${AXIS + order.length * shape.height}px`;
  const width = frame.clientWidth, height = frame.clientHeight;
  const first = Math.floor(frame.scrollTop / shape.height);
  frame.dataset.arrows = paintLanes(
    { pen: prepare(sheet, width, height), scale: scaleFor(width), row: shape, height, topOf },
    order.slice(first, first + Math.ceil(height / shape.height) + 1));
}

function bringIntoView(lane) {
  const top = lane.row * rows.shape.height;
  const least = top + rows.shape.height + AXIS - frame.clientHeight;
  frame.scrollTop = clamp(frame.scrollTop, least, top);
}

function arrange() {
  const first = $("#involved-first").checked;
  rows.order = first ? [...lanes].sort((a, b) => b.involved - a.involved) : lanes;
  rows.order.forEach((lane, row) => { lane.row = row; });
  rows.shape = $("#compact").checked ? THIN : TALL;
  drawTimeline();
  if (view.lane) bringIntoView(view.lane);
}

function chooseLane(lane, time) {
  bringIntoView(lane);
  view.choose(lane, nearestEvent(lane, time));
}

// A wait is shown whole, and any other event with its close neighbours.
function spanAround(events, index) {
  const { time, until } = events[index];
  const distances = events.slice(Math.max(index - 8, 0), index + 9)
    .map(event => Math.abs(event.time - time)).sort((a, b) => a - b);
  const span = Math.max(3 * distances[Math.min(8, distances.length - 1)], 20000);
  const lasted = (until ?? time) - time;
  return lasted > span / 2 ? [time - lasted / 8, lasted * 1.25] : [time - span / 2, span];
}

// Evidence from a process without a lane has only its time.
function goTo(lane, time) {
  if (lane) chooseLane(lane, time);
  const isKept = lane && view.event?.time === time;
  const span = Math.max(view.span / 4, 3 * Math.abs(((lane && view.event?.time) ?? time) - time));
  view.show(...isKept ? spanAround(eventsOf(lane), view.index) : [time - span / 2, span]);
  $("#timeline").scrollIntoView();
  frame.focus({ preventScroll: true });
}

function anchor() {
  const time = view.event?.time;
  return time >= view.from && time <= view.to ? time : view.from + view.span / 2;
}

function stepLane(by) {
  const row = view.lane ? clamp(view.lane.row + by, 0, lanes.length - 1) : 0;
  chooseLane(rows.order[row], anchor());
}

function stepEvent(by) {
  const hadNone = !view.lane;
  if (hadNone) stepLane(0);
  if (hadNone && Number.isFinite(by)) return;
  bringIntoView(view.lane);
  view.choose(view.lane, Math.min(Math.max(view.index + by, 0), eventsOf(view.lane).length - 1));
}

const pan = share => view.show(view.from + share * view.span, view.span);
const pageOfRows = () => Math.max(Math.floor((frame.clientHeight - AXIS) / rows.shape.height), 1);

const KEYS = {
  ArrowLeft: key => key.shiftKey ? pan(-0.2) : stepEvent(-1),
  ArrowRight: key => key.shiftKey ? pan(0.2) : stepEvent(1),
  ArrowUp: () => stepLane(-1),
  ArrowDown: () => stepLane(1),
  PageUp: () => stepLane(-pageOfRows()),
  PageDown: () => stepLane(pageOfRows()),
  Home: () => stepEvent(-Infinity),
  End: () => stepEvent(Infinity),
  "+": () => view.zoom(0.5, anchor()),
  "=": () => view.zoom(0.5, anchor()),
  "-": () => view.zoom(2, anchor()),
  0: () => view.show(0, WHOLE),
};

function onKey(key) {
  if (!KEYS[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
  key.preventDefault();
  KEYS[key.key](key);
}

// The lane under the pointer, and the flag, call or event of it that is meant.
function pointedAt({ offsetX: x, offsetY: y }) {
  const { order, shape } = rows, scale = scaleFor(frame.clientWidth);
  const lane = y >= AXIS && order[Math.floor((y - AXIS + frame.scrollTop) / shape.height)];
  if (!lane) return {};
  const time = x < GUTTER ? anchor() : scale.time(x), level = y - topOf(lane);
  const flag = level < shape.calls && lane.flags.find(piece =>
    piece.time_ns >= view.from && piece.time_ns <= view.to && Math.abs(piece.drawnAt - x) <= 8);
  const call = !flag && level <= shape.calls + shape.bar
    ? eventsOf(lane).findLastIndex(event => event.time <= time && time <= event.until) : -1;
  return { lane, index: call >= 0 ? call : nearestEvent(lane, flag ? flag.time_ns : time) };
}

function followPointer() {
  let grip = null;
  sheet.addEventListener("pointerdown", pointer => {
    grip = { x: pointer.clientX, from: view.from, moved: false };
    sheet.setPointerCapture(pointer.pointerId);
  });
  sheet.addEventListener("pointermove", pointer => {
    if (!grip) {
      const { lane, index } = pointedAt(pointer);
      sheet.title = index >= 0 ? eventLine(eventsOf(lane)[index]) : "";
    } else if (grip.moved || Math.abs(pointer.clientX - grip.x) > 3) {
      grip.moved = true;
      const pixels = frame.clientWidth - GUTTER;
      view.show(grip.from - (pointer.clientX - grip.x) * view.span / pixels, view.span);
    }
  });
  sheet.addEventListener("pointerup", pointer => {
    const { lane, index } = grip && !grip.moved ? pointedAt(pointer) : {};
    grip = null;
    if (lane) view.choose(lane, index);
  });
  sheet.addEventListener("pointercancel", () => { grip = null; });
  sheet.addEventListener("dblclick", pointer =>
    view.zoom(0.25, scaleFor(frame.clientWidth).time(pointer.offsetX)));
  sheet.addEventListener("wheel", wheel => {
    if (!wheel.ctrlKey && !wheel.metaKey) return;
    wheel.preventDefault();
    view.zoom(2 ** clamp(wheel.deltaY / 150, -1, 1),
              scaleFor(frame.clientWidth).time(wheel.offsetX));
  }, { passive: false });
}

function findRank({ target }) {
  const typed = target.value.trim().replace(/^rank\s*/i, "");
  const lane = /^\d+$/.test(typed) && lanes.find(each => each.rank === Number(typed));
  if (lane) chooseLane(lane, view.event?.time ?? data.end);
  if (lane) listEvents();
  else if (typed) $("#selection").textContent = `The trace has no rank ${typed}.`;
}

function sayWhatIsSummed() {
  const total = key => lanes.reduce((sum, lane) => sum + lane[key], 0);
  $("#summarised").hidden = total("kept") === total("events");
  $("#summarised").textContent =
    `Summarised to keep this page small: it has ${number(total("kept"))} of the ranks' ` +
    `${number(total("events"))} events, those ${evidence.length ? "near the evidence and " : ""}` +
    `at each rank's end. Elsewhere, grey bars show the share of time in calls, and the ` +
    `traffic below them, in each ${duration(timeline.slice)}. ` +
    `“verbscope replay” prints every event.`;
}

function showTimeline() {
  sayWhatIsSummed();
  $("#involved-first").checked = lanes.length > 6 && evidence.length > 0;
  $("#involved-first").parentElement.hidden = !evidence.length;
  arrange();
  view.watch(drawTimeline);
  showEvents();
  if (!lanes.length) return;
  frame.addEventListener("scroll", drawTimeline);
  frame.addEventListener("keydown", onKey);
  followPointer();
  $("#zoom-in").addEventListener("click", KEYS["+"]);
  $("#zoom-out").addEventListener("click", KEYS["-"]);
  $("#involved-first").addEventListener("change", arrange);
  $("#compact").addEventListener("change", arrange);
  $("#find").addEventListener("change", findRank);
}
