// The ends of the failing connection, side by side.

const LAST_EVENTS = 5;

function entryCell({ value, clash }) {
  return el(clash ? "td.clash" : "td", value ?? "–", clash && ` ✕ ${clash}`);
}

// Receives are posted, and flushed, in long runs that would hide all else.
function lastEventsCell({ lane: index, qp }) {
  const lane = lanes[index];
  const isRoutine = event => event.kind === RECEIVE || event.text.includes("IBV_WC_WR_FLUSH_ERR");
  const isWanted = event => event.qp === qp && !isRoutine(event);
  const events = lane && qp ? eventsOf(lane).filter(isWanted) : [];
  return el("td", el("ol", events.slice(-LAST_EVENTS).map(event => el("li",
    link(() => goTo(lane, event.time), seconds(event.time)), " ", el("code", event.name), " ",
    el("span.faint", event.text)))));
}

function connectionTable({ title, kind, ends }) {
  const entries = ends[0].entries.map((entry, row) => ends.map(end => end.entries[row]))
    .filter(row => row.some(({ value }) => value !== null));
  return [
    el("p.faint", `${title} (`, el("code", kind), ")."),
    el("div.fits", table("table.ends", ["", ...ends.map(end => end.name)], [
      entries.map(row => el("tr", el("th", { scope: "row" }, row[0].label), row.map(entryCell))),
      ends.some(end => end.qp) &&
        el("tr", el("th", { scope: "row" }, "The QP's last events in this page"),
           ends.map(lastEventsCell)),
    ])),
  ];
}

function showConnections() {
  add($("#connection"), data.connections.length
    ? data.connections.map(connectionTable) : el("p.faint", "The verdict names no connection."));
}
