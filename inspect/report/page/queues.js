// Queue depth over the timeline's stretch of time. A point is [time, depth, least, most].

const PLOT = 44;

function drawQueue(canvas, queue) {
  const scale = scaleFor(canvas.parentElement.clientWidth);
  const pen = prepare(canvas, scale.width, PLOT);
  const y = depth => PLOT - 1 - (PLOT - 8) * depth / Math.max(queue.capacity, queue.peak, 1);
  const end = lanes[queue.lane].until;
  paintAxis(pen, scale, 0, PLOT);
  queue.points.forEach(([time, depth, least = depth, most = depth], i) => {
    const next = queue.points[i + 1]?.[0] ?? Math.max(end, time);
    if (next < view.from || time > view.to) return;
    const x = Math.floor(scale.cut(time)), width = Math.max(Math.floor(scale.cut(next)) - x, 1);
    const before = queue.points[i - 1]?.[1] ?? depth;
    const top = y(Math.max(most, before)), bottom = y(Math.min(least, before));
    box(pen, colours.message, x, y(depth), width, y(0) - y(depth));
    box(pen, colours.accent, x, y(depth) - 1, width, 2);
    box(pen, colours.accent, x, top - 1, 1, bottom - top + 2);
  });
  pen.clearRect(0, 0, GUTTER, PLOT);
  box(pen, colours.faint, GUTTER, PLOT - 1, scale.width, 1);
  pen.textAlign = "right";
  write(pen, colours.faint, "0", GUTTER - 8, PLOT - 6);
  if (!queue.capacity) return;
  write(pen, colours.faint, `capacity ${number(queue.capacity)}`, GUTTER - 8, y(queue.capacity));
  pen.strokeStyle = colours.ink;
  pen.setLineDash([3, 4]);
  pen.stroke(new Path2D(`M${GUTTER} ${y(queue.capacity) + 0.5}H${scale.width}`));
}

function queueFigure(queue) {
  queue.peak = queue.points.reduce((peak, [, depth, , most = depth]) => Math.max(peak, most), 0);
  const last = queue.points.at(-1)?.[1] ?? 0;
  const text = `at most ${number(queue.peak)}` +
    `${queue.capacity ? ` of ${number(queue.capacity)}` : ""}, and ${number(last)} at the end` +
    (queue.refused ? `; ${counted(queue.refused, "post")} refused` : "");
  return el("figure", el("figcaption", el("strong", queue.name), `: ${text}`),
            el("canvas", { role: "img", "aria-label": `${queue.name}: ${text}` }));
}

function showQueues() {
  const { queues } = timeline, figures = queues.map(queueFigure), axis = el("canvas");
  if (!queues.length) {
    $("#queues .controls").replaceWith(el("p.faint", "No work request was seen."));
    return;
  }
  add($("#queues"),
    el("p.faint", "Requests that were posted and not yet seen to complete, over the timeline's " +
                  "stretch of time. Libraries keep receive queues full on purpose."),
    el("div", axis), figures);
  view.watch(() => {
    const width = axis.parentElement.clientWidth;
    paintAxis(prepare(axis, width, AXIS), scaleFor(width), AXIS, AXIS);
    queues.forEach((queue, i) => drawQueue(figures[i].querySelector("canvas"), queue));
  });
}
