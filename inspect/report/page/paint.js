// Draws the timeline's lanes. Whatever has a colour also has a shape or a word.

const AXIS = 22;
const MOST_ARROWS = 400;
const MOST_STRAY_ARROWS = 24;
const FLAG = 18;

// Where the parts of a row lie, from its top.
const TALL = { height: 58, flags: 9, calls: 18, bar: 19, verbs: 47 };
const THIN = { height: 15, flags: 7, calls: 2, bar: 11, verbs: 7 };

function colourOf(name) {
  if (/#|^nccl(All|Broadcast|Reduce|Gather|Scatter)/.test(name)) return colours.collective;
  if (/wait|test|probe/i.test(name)) return colours.wait;
  const moves = /send|recv|^MPI_R?(put|get|accumulate|fetch|compare)(_a|$)/i.test(name);
  return moves ? colours.message : colours.other;
}

function hatch(pen, colour, x, y, width, height, pitch) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  pen.beginPath();
  for (let at = x - height; at < x + width; at += pitch) {
    pen.moveTo(at, y + height);
    pen.lineTo(at + height, y);
  }
  pen.globalAlpha = 0.4;
  pen.strokeStyle = colour;
  pen.stroke();
  pen.restore();
}

function polygon(pen, points) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.closePath();
}

function paintMark(pen, kind, x, y) {
  const isSolid = kind === SEND || kind === COMPLETION;
  pen.fillStyle = pen.strokeStyle = isSolid ? colours.ink : colours.faint;
  if (kind === SEND) polygon(pen, [[x, y - 4], [x + 4, y + 4], [x - 4, y + 4]]);
  if (kind === RECEIVE) polygon(pen, [[x, y + 4], [x + 4, y - 4], [x - 4, y - 4]]);
  if (kind === SET_UP) polygon(pen, [[x, y - 4], [x + 4, y], [x, y + 4], [x - 4, y]]);
  if (kind === STEP) pen.fillRect(x - 0.5, y - 9, 1, 5);
  if (kind === COMPLETION) {
    pen.beginPath();
    pen.arc(x, y, 3, 0, 2 * Math.PI);
  }
  if (isSolid) pen.fill();
  if (kind === RECEIVE || kind === SET_UP) pen.stroke();
  if (kind === HARMLESS) pen.stroke(new Path2D(`M${x - 3} ${y - 3}l6 6m0 -6l-6 6`));
  if (kind === FAILURE) {
    pen.strokeStyle = colours.bad;
    pen.lineWidth = 2.5;
    pen.stroke(new Path2D(`M${x - 5} ${y - 5}l10 10m0 -10l-10 10`));
    pen.lineWidth = 1;
  }
}

// The stretches of a lane that have no single events.
function summedPeriods(lane) {
  const edges = [0, ...lane.exact.flat(), data.end];
  return edges.flatMap((edge, i) => i % 2 || edges[i + 1] <= edge ? [] : [[edge, edges[i + 1]]]);
}

// A slice's upper bar is its share in calls, and its lower one grows with its traffic.
function paintSummary({ pen, scale, row }, lane, top, [from, to]) {
  const left = scale.cut(from), right = scale.cut(to), { slice } = timeline;
  if (right - left < 0.5) return;
  const first = Math.floor(Math.max(from, view.from) / slice);
  const last = Math.min(Math.floor(Math.min(to, view.to) / slice), lane.slices.length / 3 - 1);
  const shares = new Map();
  for (let i = first; i <= last; i++) {
    const [call, tenths, verbs] = lane.slices.slice(3 * i, 3 * i + 3);
    const x = Math.floor(Math.max(scale.cut(i * slice), left));
    const width = Math.ceil(Math.min(scale.cut((i + 1) * slice), right)) - x;
    const busy = row.bar * tenths / 10, traffic = Math.min(2 * Math.log2(verbs + 1), 14);
    box(pen, colours.summary, x, top + row.calls + row.bar - busy, width, busy);
    if (row === TALL) box(pen, colours.line, x, top + row.verbs + 8 - traffic, width, traffic);
    if (tenths) shares.set(call, (shares.get(call) ?? 0) + tenths);
  }
  if (row !== TALL) return;
  const [main] = [...shares].sort((a, b) => b[1] - a[1])[0] ?? [];
  const name = timeline.functions[main];
  const text = name && right - left > 330 ? `summarised; most often in ${name}` : "summarised";
  write(pen, colours.faint, text, left + 6, top + row.flags, right - left - 30);
}

function paintGap({ pen, scale, row }, top, [from, to]) {
  const left = scale.cut(from), width = Math.max(scale.cut(to) - left, 2);
  if (to < view.from || from > view.to) return;
  hatch(pen, colours.faint, left, top + 1, width, row.height - 2, 12);
  write(pen, colours.faint, "events are missing", left + 6, top + row.verbs, width - 10);
}

function paintCall({ pen, scale, row }, event, top) {
  const left = scale.cut(event.time), y = top + row.calls;
  const width = Math.max(scale.cut(event.until ?? event.time) - left, 1.5);
  const isOpen = event.kind === OPEN;
  const isBad = isOpen && groups.some(isTroubled);
  const ground = isBad ? colours["bad-ground"] : colourOf(event.name);
  pen.strokeStyle = isBad ? colours.bad : colours.faint;
  box(pen, width < 3 ? pen.strokeStyle : ground, left, y, width, row.bar);
  if (isOpen) hatch(pen, pen.strokeStyle, left, y, width, row.bar, 7);
  if (width >= 3 || isOpen) pen.strokeRect(left + 0.5, y + 0.5, width - 1, row.bar - 1);
  const text = isOpen && width > 400 ? event.text : event.name;
  if (isOpen && width > 80) {
    box(pen, ground, left + 1, y + 1, Math.min(pen.measureText(text).width + 12, width - 2),
        row.bar - 2);
  }
  write(pen, colours.ink, text, left + 6, y + row.bar / 2 + 0.5, width - 10);
}

// A bracket over the calls that are made under it. The names of locks that overlap take turns.
function paintLock({ pen, scale, row }, event, top, named) {
  const left = scale.cut(event.time), width = Math.max(scale.cut(event.until) - left, 1.5);
  const y = top + row.calls - (row === TALL ? 4 : 2);
  box(pen, colours.warn, left, y, width, 2);
  for (const x of [left, left + width - 1]) box(pen, colours.warn, x, y, 1, 5);
  if (row !== TALL || left < named || width < 60) return named;
  write(pen, colours.warn, event.name, left + 4, top + row.flags - 2, width - 8);
  return left + Math.min(pen.measureText(event.name).width + 8, width);
}

// Of the events of one kind that fall on one pixel, the first stands for all.
function paintEvents(canvas, lane, top, arrows) {
  const { pen, scale, row } = canvas;
  const reached = Array(OPEN + 1).fill(-Infinity), marks = [];
  let named = -Infinity;
  for (const event of eventsOf(lane)) {
    const start = Math.min(event.posted ?? Infinity, event.arrow?.time ?? Infinity, event.time);
    if (start > view.to || (event.until ?? event.time) < view.from) continue;
    // One with both ends out of view would be a line from nowhere to nowhere.
    if (event.arrow && (event.time <= view.to || event.arrow.time >= view.from)) arrows.push(event);
    if (event.kind === LOCK) {
      named = paintLock(canvas, event, top, named);
      continue;
    }
    const isCall = event.kind === CALL || event.kind === OPEN;
    const x = scale.x(event.until ?? event.time);
    if (Math.abs(x - reached[event.kind]) < (isCall ? 1 : 3) && event.kind !== OPEN) continue;
    reached[event.kind] = x;
    if (isCall) paintCall(canvas, event, top);
    else if (row === TALL || event.kind === FAILURE) marks.push(event);
  }
  for (const event of marks.sort((a, b) => a.kind - b.kind)) {
    if (event.posted !== null) {
      const left = scale.cut(event.posted);
      box(pen, colours.faint, left, top + row.verbs, scale.cut(event.time) - left, 1);
    }
    if (event.time <= view.to) paintMark(pen, event.kind, scale.x(event.time), top + row.verbs);
  }
}

function paintEnding({ pen, scale, row }, lane, top) {
  const { ending, state } = lane.group ?? {};
  if (!ending || !view.has(lane.until)) return;
  const x = scale.x(lane.until), colour = state === "died" ? colours.bad : colours.faint;
  box(pen, colour, x - 1, top + 2, 2, row.height - 4);
  const fits = text => x + 8 + pen.measureText(text).width <= scale.width;
  write(pen, colour, [ending, ending.split(" ")[0]].find(fits) ?? "", x + 6,
        top + row.calls + row.bar / 2);
}

// Flags that would cover each other are set side by side. Of too many, the first numbers stay.
function paintFlags({ pen, scale, row }, lane, top) {
  const shown = lane.flags.filter(piece => view.has(piece.time_ns))
    .sort((a, b) => a.number - b.number).slice(0, (scale.width - GUTTER) / FLAG)
    .sort((a, b) => a.time_ns - b.time_ns);
  lane.flagsDrawn = shown;
  const y = top + row.flags;
  let next = GUTTER + FLAG / 2;
  pen.font = "bold 10px system-ui, sans-serif";
  pen.textAlign = "center";
  shown.forEach((piece, i) => {
    const x = scale.x(piece.time_ns);
    const at = Math.min(Math.max(x, next), scale.width - FLAG * (shown.length - 0.5 - i));
    next = at + FLAG;
    box(pen, colours.ink, x - 0.5, y, 1, row.verbs - row.flags);
    box(pen, colours.ink, Math.min(x, at), y, Math.abs(at - x), 1);
    piece.drawnAt = at;
  });
  for (const piece of shown) {
    pen.beginPath();
    pen.arc(piece.drawnAt, y, FLAG / 2 - 0.5, 0, 2 * Math.PI);
    pen.fillStyle = colours.ink;
    pen.fill();
    pen.fillStyle = colours.card;
    pen.fillText(`${piece.number}`, piece.drawnAt, y + 0.5, FLAG - 3);
  }
  pen.font = FONT;
  pen.textAlign = "left";
}

// An end on a lane that is scrolled away is drawn just past the edge on that side.
function paintArrow({ pen, scale, row, topOf, height }, event) {
  const isBelow = !event.arrow.isMpi;
  const level = isBelow ? row.verbs : row.calls + row.bar / 2;
  const y = index => clamp(topOf(lanes[index]) + level, -row.height, height + row.height);
  const start = Math.max(event.arrow.time, view.from - view.span);
  const end = Math.min(event.time, view.to + view.span);
  const [from, to] = [y(event.arrow.from), y(event.arrow.to)];
  const along = time => from + (to - from) * (time - event.arrow.time) /
                               (event.time - event.arrow.time || 1);
  const x = scale.x(end), tip = end === event.time ? to : along(end);
  const angle = Math.atan2(tip - along(start), x - scale.x(start));
  pen.strokeStyle = pen.fillStyle = isBelow ? colours.accent : colours.ink;
  pen.setLineDash(isBelow ? [4, 3] : []);
  pen.stroke(new Path2D(`M${scale.x(start)} ${along(start)}L${x} ${tip}`));
  pen.setLineDash([]);
  polygon(pen, [[x, tip], ...[-0.35, 0.35].map(turn =>
    [x - 9 * Math.cos(angle + turn), tip - 9 * Math.sin(angle + turn)])]);
  pen.fill();
}

function paintChoice({ pen, scale, row, topOf }) {
  const event = view.event;
  if (!event) return;
  const isCall = [CALL, LOCK, OPEN].includes(event.kind);
  const left = scale.cut(event.time), top = topOf(view.lane);
  if (event.time > view.to || (event.until ?? event.time) < view.from) return;
  pen.strokeStyle = colours.accent;
  pen.lineWidth = 2.5;
  if (isCall) {
    pen.strokeRect(left - 2, top + row.calls - 2, scale.cut(event.until ?? event.time) - left + 4,
                   row.bar + 4);
  } else {
    pen.strokeRect(left - 8, top + row.verbs - 9, 16, 18);
  }
  pen.lineWidth = 1;
}

function paintName({ pen, row }, lane, top) {
  const room = GUTTER - 14, { state, blamed } = lane.group ?? {};
  box(pen, lane === view.lane ? colours.chosen : colours.stripe, 0, top, GUTTER, row.height);
  if (lane === view.lane) box(pen, colours.accent, 0, top, 3, row.height);
  pen.font = `bold ${FONT}`;
  write(pen, colours.ink, lane.name, 8, top + (row === TALL ? 13 : 8), room);
  pen.font = FONT;
  if (row !== TALL) return;
  write(pen, colours.faint, lane.host, 8, top + 29, room);
  write(pen, isTroubled(lane.group) ? colours.bad : colours.faint,
        `${state ?? "helper"}${blamed ? ", fix here" : ""}`, 8, top + 45, room);
  box(pen, colours.line, 0, top + row.height - 1, GUTTER, 1);
}

// A crowd of arrows from lanes that are out of view would only hide those in view.
function withoutStrays(arrows, shown) {
  const inView = new Set(shown.map(lane => lane.index));
  const near = arrows.filter(({ arrow }) => inView.has(arrow.from) && inView.has(arrow.to));
  return arrows.length - near.length > MOST_STRAY_ARROWS ? near : arrows;
}

// `canvas` has pen, scale, row, height and topOf(lane). Returns how many arrows it drew.
function paintLanes(canvas, shown) {
  const { pen, scale, row, height, topOf } = canvas;
  const arrows = [];
  paintAxis(pen, scale, 0, height);
  for (const lane of shown) {
    const top = topOf(lane);
    box(pen, colours.line, 0, top + row.height - 1, scale.width, row === TALL ? 1 : 0);
    if (lane.slices) summedPeriods(lane).forEach(period => paintSummary(canvas, lane, top, period));
    lane.gaps.forEach(gap => paintGap(canvas, top, gap));
    paintEvents(canvas, lane, top, arrows);
    paintEnding(canvas, lane, top);
  }
  const wanted = withoutStrays(arrows, shown), drawn = wanted.length <= MOST_ARROWS ? wanted : [];
  drawn.forEach(event => paintArrow(canvas, event));
  shown.forEach(lane => paintFlags(canvas, lane, topOf(lane)));
  paintChoice(canvas);
  shown.forEach(lane => paintName(canvas, lane, topOf(lane)));
  box(pen, colours.stripe, 0, 0, scale.width, AXIS);
  paintAxis(pen, scale, AXIS, AXIS);
  box(pen, colours.line, 0, AXIS - 1, scale.width, 1);
  if (drawn.length < arrows.length) write(pen, colours.faint, "zoom for all arrows", 8, AXIS / 2);
  return drawn.length;
}
