// The chosen event and its neighbours, in words.

const NEIGHBOURS = 4;

function eventText(event) {
  const lasted = event.until !== null && duration(event.until - event.time);
  const verb = { [OPEN]: "still there after", [LOCK]: "held for" }[event.kind] ?? "took";
  const end = lasted && `${verb} ${lasted}`;
  return [event.text, end].filter(Boolean).join("; ");
}

const eventLine = event =>
  [seconds(event.time), event.name, eventText(event), event.site].filter(Boolean).join(" · ");

function eventRow(lane, event, index) {
  const flags = lane.flags.filter(piece => piece.time_ns === event.time);
  return el("tr.goes", { click: () => view.choose(lane, index),
                         "aria-current": index === view.index && "true" },
    el("td.number", seconds(event.time)),
    el("td.tight", flags.map(piece => el("i.flag", `${piece.number}`)),
       event.kind === FAILURE && "✕ ", el("code", event.name)),
    el("td.grows", eventText(event)),
    el("td.tight", el("code", event.site)));
}

function listEvents() {
  const { lane, index, event } = view;
  if (!lane) {
    $("#selection").textContent = "Choose an event here, or a piece of evidence above.";
    return;
  }
  const events = eventsOf(lane), size = 2 * NEIGHBOURS + 1;
  const first = clamp(index - NEIGHBOURS, 0, events.length - size);
  const rows = events.slice(first, first + size).map((each, i) => eventRow(lane, each, first + i));
  $("#selection").textContent =
    `${lane.name} on ${lane.host} · ${event ? eventLine(event) : "no events"}`;
  $("#events").replaceChildren(table("table.wide", ["time", "event", "", "line"], rows));
}

function showEvents() {
  let listed = [];
  view.watch(() => {
    if (listed[0] !== view.lane || listed[1] !== view.index) listEvents();
    listed = [view.lane, view.index];
  });
}
