// The chosen event and its neighbours, in words.

const NEIGHBOURS = 4;
const REASONS_LISTED = 6;

function eventText(event) {
  const lasted = event.until !== null && duration(event.until - event.time);
  const verb = { [OPEN]: "still there after", [LOCK]: "held for" }[event.kind] ?? "took";
  const end = lasted && `${verb} ${lasted}`;
  return [event.text, end, event.kind === HARMLESS && "harmless: the rank went on"]
    .filter(Boolean).join("; ");
}

const eventLine = event =>
  [seconds(event.time), event.name, eventText(event), event.site].filter(Boolean).join(" · ");

function eventRow(lane, event, index) {
  const flags = lane.flags.filter(piece => piece.time_ns === event.time);
  return el("tr.goes", { click: moving(() => view.choose(lane, index)),
                         "aria-current": index === view.index && "true" },
    el("td.number", seconds(event.time)),
    el("td.tight", flags.map(piece => el("i.flag", `${piece.number}`)),
       event.kind === FAILURE && "✕ ", el("code", event.name)),
    el("td.grows", eventText(event)),
    el("td.site", el("code", event.site)));
}

// Why the verdict has "fix here" on this rank.
function reasonFor(lane) {
  const [root] = verdict.findings;
  const own = [...root.evidence, ...root.more_evidence].filter(piece => piece.lane === lane.index);
  return el("div", { id: "reason" }, el("span.state.blamed", "fix here"), " ",
    own.length ? "The evidence on this rank:" : sentence(root.summary),
    el("ul", own.slice(0, REASONS_LISTED).map(piece => el("li",
      link(() => goTo(lane, piece.time_ns), el("i.flag", `${piece.number}`),
           el("code", piece.event)), " ", piece.text))),
    own.length > REASONS_LISTED && el("p.faint", "The verdict lists more."));
}

function listEvents() {
  const { lane, index, event } = view;
  if (!lane) {
    $("#selection").textContent = "Choose an event here, or a piece of evidence above.";
    $("#events").replaceChildren();
    return;
  }
  const events = eventsOf(lane), size = 2 * NEIGHBOURS + 1;
  const first = clamp(index - NEIGHBOURS, 0, events.length - size);
  const rows = events.slice(first, first + size).map((each, i) => eventRow(lane, each, first + i));
  $("#selection").textContent =
    `${lane.name} on ${lane.host} · ${event ? eventLine(event) : "no events"}`;
  const list = el("div.fits", table("table.wide.lines", ["time", "event", "", "line"], rows));
  $("#events").replaceChildren(list, lane.group?.blamed ? reasonFor(lane) : "");
  fit([list]);
}

function showEvents() {
  let listed = [];
  view.watch(() => {
    if (listed[0] !== view.lane || listed[1] !== view.index) listEvents();
    listed = [view.lane, view.index];
  });
}
