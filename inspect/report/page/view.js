// The stretch of time that the timeline and the queues show, and the chosen event.

const GUTTER = 132;
const NARROWEST = 500;
const WHOLE = data.end * 1.02 + NARROWEST;

const view = {
  from: 0,
  to: WHOLE,
  lane: null,
  index: -1,
  watchers: [],

  get span() { return this.to - this.from; },
  get event() { return this.lane && eventsOf(this.lane)[this.index]; },
  has(time) { return time >= this.from && time <= this.to; },

  watch(draw) {
    this.watchers.push(draw);
    redraws.push(draw);
    draw();
  },

  show(from, span) {
    span = clamp(span, NARROWEST, WHOLE);
    this.from = clamp(from, 0, WHOLE - span);
    this.to = this.from + span;
    this.watchers.forEach(draw => draw());
  },

  // `around` stays where it is.
  zoom(factor, around) {
    const span = clamp(this.span * factor, NARROWEST, WHOLE);
    this.show(around - (around - this.from) * span / this.span, span);
  },

  // It moves the view only if the event is out of it.
  choose(lane, index) {
    this.lane = lane;
    this.index = index;
    const event = this.event;
    const isOut = event && (event.time > this.to || (event.until ?? event.time) < this.from);
    this.show(isOut ? event.time - this.span / 2 : this.from, this.span);
  },
};

// Between the times of a stretch and the pixels of a canvas that is `width` wide.
function scaleFor(width, { from, to } = view) {
  const perPixel = (to - from) / Math.max(width - GUTTER, 1);
  return {
    width, from, to,
    x: time => GUTTER + (time - from) / perPixel,
    cut: time => clamp(GUTTER + (time - from) / perPixel, GUTTER - 2, width + 2),
    time: x => from + (x - GUTTER) * perPixel,
  };
}

// Labels in a band of `axis` pixels, and lines from there down to `height`.
function paintAxis(pen, scale, axis, height) {
  const least = scale.time(GUTTER + 110) - scale.from;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find(factor => factor * power >= least) * power;
  for (let time = Math.ceil(scale.from / step) * step; time <= scale.to; time += step) {
    const x = Math.round(scale.x(time));
    box(pen, colours.line, x, 0, 1, height);
    const text = seconds(time, step), fits = x + 4 + pen.measureText(text).width <= scale.width;
    if (axis && fits) write(pen, colours.faint, text, x + 4, axis / 2);
  }
}

function showWindow() {
  for (const button of document.querySelectorAll(".whole")) {
    button.addEventListener("click", () => view.show(0, WHOLE));
  }
  view.watch(() => {
    const step = view.span / 100;
    for (const output of document.querySelectorAll(".window")) {
      output.textContent = `${seconds(view.from, step)} to ${seconds(view.to, step)}`;
    }
  });
}
