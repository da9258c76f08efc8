// What inspect/report/*.c has written into the page, in the shape that the rest uses.

const data = JSON.parse($("#data").textContent);
const { verdict, lanes, groups, timeline } = data;

// In the order of items.c. OPEN is a wait that had not ended.
const [CALL, STEP, SEND, RECEIVE, COMPLETION, SET_UP, HARMLESS, FAILURE, LOCK, OPEN] =
  Array(10).keys();

lanes.forEach((lane, index) =>
  Object.assign(lane, timeline.tracks[index], { index, flags: [], flagsDrawn: [] }));
for (const group of groups) {
  for (const index of group.lanes) lanes[index].group = group;
}

const isTroubled = group => group?.state === "stuck" || group?.state === "died";

for (const finding of verdict.findings) finding.more_evidence.sort((a, b) => a.time_ns - b.time_ns);
const evidence = verdict.findings.flatMap(each => [...each.evidence, ...each.more_evidence]);
evidence.forEach((piece, index) => {
  piece.number = index + 1;
  lanes[piece.lane]?.flags.push(piece);
});

// `other` is when a call returned, a lock was released or a completed send was posted; else -1.
function eventOf([time, other, kind, name, text, site, qp, arrow]) {
  const { texts } = timeline, lasts = kind === CALL || kind === LOCK;
  return {
    time, kind, qp, name: texts[name], text: texts[text], site: texts[site],
    until: lasts && other >= 0 ? other : null,
    posted: !lasts && other >= 0 ? other : null,
    arrow: arrow && { from: arrow[0], time: arrow[1], to: arrow[2], isMpi: arrow[3] },
  };
}

// Evidence from a stretch that is summarised stands in for its event.
function summedEvidence(lane, kept) {
  const times = new Set(kept.map(event => event.time));
  const isExact = time => lane.exact.some(([from, to]) =>
    (from < time || !from) && (time < to || to === data.end));
  return lane.flags
    .filter(({ time_ns: time }) => !isExact(time) && !times.has(time) && times.add(time))
    .map(({ time_ns: time, event: name, text, site }) =>
      ({ time, kind: STEP, name, text: text ?? "", site, until: null, posted: null }));
}

// Oldest first. A lane's are unpacked when it first comes into view.
function eventsOf(lane) {
  if (!lane.unpacked) {
    const open = lane.waits.map(wait =>
      ({ ...wait, kind: OPEN, until: Math.max(lane.until, wait.time), posted: null }));
    const isOpen = event => event.kind === CALL && open.some(wait => wait.time === event.time);
    const kept = [...lane.items.map(eventOf).filter(event => !isOpen(event)), ...open];
    const cited = new Set(lane.flags.map(piece => piece.time_ns));
    kept.filter(event => event.kind === HARMLESS && cited.has(event.time))
      .forEach(event => { event.kind = FAILURE; });
    lane.unpacked = [...kept, ...summedEvidence(lane, kept)].sort((a, b) => a.time - b.time);
  }
  return lane.unpacked;
}

// Its place in eventsOf(lane), or -1 if the lane has none. A call also stands for its return.
function nearestEvent(lane, time) {
  const events = eventsOf(lane);
  const distance = event =>
    event.kind === CALL && event.until === time ? 0.5 : Math.abs(event.time - time);
  let best = events.length ? 0 : -1;
  events.forEach((event, index) => {
    if (distance(event) < distance(events[best])) best = index;
  });
  return best;
}
