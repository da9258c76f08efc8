// The timeline's rows, and what keys and buttons do to it.

const frame = $("#lanes");
const sheet = frame.querySelector("canvas");
const rows = { order: lanes, shape: TALL, scrolledOnScreen: 0 };
const HEIGHT_ON_PAPER = 860;

const scrolled = () => paper.isInUse ? rows.scrolledOnScreen : frame.scrollTop;
const topOf = lane => AXIS + lane.row * rows.shape.height - scrolled();

// Paper does not scroll. It has the rows from the first that was in view.
function drawTimeline() {
  const { order, shape } = rows, all = AXIS + order.length * shape.height;
  const onPaper = Math.min(all - scrolled(), HEIGHT_ON_PAPER);
  sheet.parentElement.style.height = `${paper.isInUse ? onPaper : all}px`;
  const width = frame.clientWidth, height = frame.clientHeight;
  const first = Math.floor(scrolled() / shape.height);
  frame.dataset.arrows = paintLanes(
    { pen: prepare(sheet, width, height), scale: scaleFor(width), row: shape, height, topOf },
    order.slice(first, first + Math.ceil(height / shape.height) + 1));
}

function followPaper() {
  paper.watchers.push(isInUse => {
    if (isInUse) rows.scrolledOnScreen = frame.scrollTop;
    else requestAnimationFrame(() => { frame.scrollTop = rows.scrolledOnScreen; });
  });
}

function bringIntoView(lane) {
  const top = lane.row * rows.shape.height;
  const least = top + rows.shape.height + AXIS - frame.clientHeight;
  frame.scrollTop = clamp(frame.scrollTop, least, top);
}

function arrange() {
  const first = $("#involved-first").checked;
  const weight = lane => lane.involved + (lane.flags.length > 0);
  rows.order = first ? [...lanes].sort((a, b) => weight(b) - weight(a)) : lanes;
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

// Scrolls the page as little as it takes to see the rows and the words on the chosen event.
function reveal() {
  for (const part of [$("#viewer"), $("#selection")]) part.scrollIntoView({ block: "nearest" });
}

// Evidence from a process without a lane has only its time.
const goTo = (lane, time) => travel(() => {
  if (lane) chooseLane(lane, time);
  const isKept = lane && [view.event?.time, view.event?.until].includes(time);
  const span = Math.max(view.span / 4, 3 * Math.abs(((lane && view.event?.time) ?? time) - time));
  view.show(...isKept ? spanAround(eventsOf(lane), view.index) : [time - span / 2, span]);
  $("#timeline").scrollIntoView();
  reveal();
  frame.focus({ preventScroll: true });
});

const anchor = () => view.has(view.event?.time) ? view.event.time : view.from + view.span / 2;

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
  reveal();
}

function withoutLane(typed) {
  const rank = /^\d+$/.test(typed) ? Number(typed) : NaN;
  const group = groups.find(({ runs }) => runs.some(([from, to]) => from <= rank && rank <= to));
  if (!group && (lanes.length === data.parties || !(rank < verdict.coverage.ranks))) {
    return `The trace has no rank ${typed}.`;
  }
  const state = group && [group.state, group.text].filter(Boolean).join(", ");
  return `Rank ${rank} has no row. ${group ? `It is one of ${group.name}: ${state}. ` : ""}` +
    `“verbscope replay --rank ${rank}” prints its events.`;
}

function findRank(submit) {
  const typed = $("#find").value.trim().replace(/^rank\s*/i, "");
  const lane = /^\d+$/.test(typed) && lanes.find(each => each.rank === Number(typed));
  submit.preventDefault();
  if (!typed) return;
  if (lane) chooseLane(lane, view.event?.time ?? data.end);
  if (lane) listEvents();
  else $("#selection").textContent = withoutLane(typed);
  press.hasMovedPage = true;
  reveal();
}

function sayWhatIsSummed() {
  const total = key => lanes.reduce((sum, lane) => sum + lane[key], 0);
  const hasAllRanks = lanes.length === data.parties, isWhole = total("kept") === total("events");
  const rowsText = `Of ${number(data.parties)} ranks, ${number(lanes.length)} have a row: those ` +
    `that stand out, and a few of each group of like ranks. `;
  const eventsText =
    `Summarised to keep this page small: it has ${number(total("kept"))} of these ranks' ` +
    `${number(total("events"))} events, those ${evidence.length ? "of the evidence, " : ""}` +
    `near failures and at each rank's end. Elsewhere, grey bars show the share of time in calls, ` +
    `and the traffic below them, in each ${duration(timeline.slice)}. `;
  $("#summarised").hidden = hasAllRanks && isWhole;
  $("#summarised").textContent = `${hasAllRanks ? "" : rowsText}${isWhole ? "" : eventsText}` +
    `“verbscope replay” prints every event.`;
}

function showTimeline() {
  sayWhatIsSummed();
  $("#involved-first").checked = lanes.length > 6 && evidence.length > 0;
  $("#involved-first").parentElement.hidden = !evidence.length;
  arrange();
  view.watch(drawTimeline);
  showEvents();
  followPaper();
  $("#find").form.addEventListener("submit", findRank);
  if (!lanes.length) return;
  frame.addEventListener("scroll", drawTimeline);
  addEventListener("popstate", () => view.lane && bringIntoView(view.lane));
  frame.addEventListener("keydown", onKey);
  followPointer();
  $("#zoom-in").addEventListener("click", KEYS["+"]);
  $("#zoom-out").addEventListener("click", KEYS["-"]);
  $("#involved-first").addEventListener("change", arrange);
  $("#compact").addEventListener("change", arrange);
}
