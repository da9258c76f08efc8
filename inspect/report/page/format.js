// Numbers, in words. Times are nanoseconds since the trace began.

const number = value => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${value.toFixed(unit ? (value < 99.95) + (value < 9.995) : 0)}\u00a0${units[unit]}`;
}

const bytes = value => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const exactBytes = value => counted(value, "byte");
const isRounded = value => value >= 1024;
const duration = ns => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);

// With enough digits to tell apart two times that are `step` from each other.
function seconds(ns, step = 1000) {
  return `${(ns / 1e9).toFixed(clamp(Math.ceil(9 - Math.log10(step) - 1e-9), 0, 9))} s`;
}
