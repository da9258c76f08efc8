// Queue depth. A point is [time, depth, least, most].

const PLOT = 46;

// A queue may fill in a microsecond of a long run. So its overflow is drawn with one step for each
// change, from its lowest before the first refusal to the last refusal.
function overflowOf({ points, refusals }) {
  const stepAt = time => points.findLastIndex(point => point[0] <= time) + 1;
  const first = points.slice(0, stepAt(refusals[0]))
    .reduce((best, point, i) => point[1] <= points[best][1] ? i : best, 0);
  const last = stepAt(refusals.at(-1)), to = last + Math.max(last - first, 1) / 8;
  return { from: first, to, end: to, marks: refusals.map(stepAt),
           points: points.slice(0, last).map(([, ...depths], step) => [step, ...depths]),
           took: refusals[0] - (points[first]?.[0] ?? refusals[0]) };
}

// Only an overflow is solid. All lines come last, so that no fill covers one.
function paintDepths(pen, scale, { points, end, marks }, y) {
  const lines = new Path2D();
  points.forEach(([time, depth, least = depth, most = depth], i) => {
    const next = points[i + 1]?.[0] ?? Math.max(end, time);
    if (next < scale.from || time > scale.to) return;
    const x = Math.floor(scale.cut(time)), width = Math.max(Math.floor(scale.cut(next)) - x, 1);
    const before = points[i - 1]?.[1] ?? 0;
    const top = y(Math.max(most, before)), bottom = y(Math.min(least, before));
    box(pen, marks ? colours.bad : colours.stripe, x, y(depth), width, y(0) - y(depth));
    lines.rect(x, y(depth) - 1, width, 2);
    lines.rect(x, top - 1, 1, bottom - top + 2);
  });
  pen.fillStyle = marks ? colours.bad : colours.accent;
  pen.fill(lines);
}

function drawQueue(canvas, queue) {
  const { overflow } = queue, height = PLOT + (overflow ? 12 : 0);
  const scale = scaleFor(canvas.parentElement.clientWidth, overflow ?? view);
  const pen = prepare(canvas, scale.width, height);
  const y = depth => height - 1 - (PLOT - 10) * depth / Math.max(queue.capacity, queue.peak, 1);
  if (!overflow) paintAxis(pen, scale, 0, height);
  paintDepths(pen, scale, overflow ?? { points: queue.points, end: lanes[queue.lane].until }, y);
  pen.clearRect(0, 0, GUTTER, height);
  box(pen, colours.faint, GUTTER, height - 1, scale.width, 1);
  pen.textAlign = "right";
  if (overflow) {
    overflow.marks.forEach(step => paintMark(pen, FAILURE, scale.x(step), 10));
    write(pen, colours.bad, "refused", scale.x(overflow.marks[0]) - 9, 10);
  }
  write(pen, colours.faint, "0", GUTTER - 8, height - 6);
  if (!queue.capacity) return;
  write(pen, colours.faint, `capacity ${number(queue.capacity)}`, GUTTER - 8, y(queue.capacity));
  pen.strokeStyle = colours.ink;
  pen.setLineDash([3, 4]);
  pen.stroke(new Path2D(`M${GUTTER} ${y(queue.capacity) + 0.5}H${scale.width}`));
}

function queueFigure(queue) {
  queue.peak = queue.points.reduce((peak, [, depth, , most = depth]) => Math.max(peak, most), 0);
  queue.overflow = queue.refusals.length ? overflowOf(queue) : null;
  const last = queue.points.at(-1)?.[1] ?? 0, [first] = queue.refusals;
  const text = `at most ${number(queue.peak)}` +
    `${queue.capacity ? ` of ${number(queue.capacity)}` : ""}, and ${number(last)} at the end`;
  const refused = `${counted(queue.refused, "post")} refused`;
  queue.canvas = el("canvas", { role: "img", "aria-label": `${queue.name}: ${text}` });
  return el("figure",
    el("figcaption", el("strong", queue.name), `: ${text}`, queue.overflow && ["; ",
      link(() => goTo(lanes[queue.lane], first), `✕ ${refused}`),
      `${queue.refused > 1 ? ", first" : ""} at ${seconds(first)}`,
      `, after filling for ${duration(queue.overflow.took)}`]),
    queue.canvas);
}

function showQueues() {
  const { queues } = timeline, axis = el("canvas");
  const refusing = queues.filter(queue => queue.refusals.length);
  const others = queues.filter(queue => !queue.refusals.length);
  const controls = $("#queues .controls");
  controls.remove();
  add($("#queues"),
    el("p.faint", queues.length ? "Requests that were posted and not yet seen to complete."
                                : "No work request was seen."),
    refusing.length > 0 && [
      el("h3", "Queues that refused a post, as they filled: one step for each change"),
      refusing.map(queueFigure)],
    others.length > 0 && [
      el("h3", `${refusing.length ? "Others, over" : "Over"} the timeline's stretch of time`),
      el("p.faint", "Libraries keep receive queues full on purpose."),
      controls, el("div", axis), others.map(queueFigure)]);
  redraws.push(() => refusing.forEach(queue => drawQueue(queue.canvas, queue)));
  if (!others.length) return;
  view.watch(() => {
    const width = axis.parentElement.clientWidth;
    paintAxis(prepare(axis, width, AXIS), scaleFor(width), AXIS, AXIS);
    others.forEach(queue => drawQueue(queue.canvas, queue));
  });
}
