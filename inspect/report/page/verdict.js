// The first screen: the cause, who is stuck, and the evidence.

const STATES = ["stuck", "died", "unseen", "waiting", "killed", "running", "finished"];
const GROUPS_LISTED = 4;

// "from :42, main.c:7": a caller in the same file as its callee is only a line.
function callersText({ site, callers }) {
  const places = [site ?? "", ...callers.split(" < ")];
  const file = place => place.replace(/:\d+$/, "");
  return `from ${places.slice(1).map((place, i) =>
    file(place) === file(places[i]) && place.slice(file(place).length) || place).join(", ")}`;
}

function evidenceRow(piece) {
  const go = () => goTo(lanes[piece.lane], piece.time_ns);
  return el("tr.goes", { click: moving(go) },
    el("td.tight", el("button.link", { type: "button", title: "Show on the timeline" },
                      el("i.flag", `${piece.number}`), seconds(piece.time_ns))),
    el("td.tight", piece.who),
    el("td.tight", piece.host),
    el("td.tight", el("code", piece.event)),
    el("td.grows", piece.text),
    el("td.site", el("code", piece.site), " ",
       piece.callers ? el("code.faint", callersText(piece)) : null));
}

const evidenceList = pieces => el("div.fits", table("table.wide.lines",
  ["evidence", "rank", "host", "event", "", "line"], pieces.map(evidenceRow)));

// Its rows may be thousands, so they are made when it is first opened.
function moreEvidence({ more_evidence: pieces, evidence_omitted: omitted }) {
  const fill = () => {
    if (more.children.length > 1) return;
    add(more, evidenceList(pieces),
        omitted > 0 && el("p.faint", `This page leaves out another ${number(omitted)}.`));
    fit();
  };
  const more = el("details.more", { toggle: fill },
                  el("summary", `And ${number(pieces.length + omitted)} more of the kind`));
  return pieces.length > 0 && more;
}

const evidenceTable = finding => finding.evidence.length > 0 &&
  [el("div.evidence", evidenceList(finding.evidence)), moreEvidence(finding)];

const facts = pairs => el("dl", pairs.filter(([, value]) => value)
  .map(([name, value]) => [el("dt", name), el("dd", value)]));

function titleOf(finding, index) {
  const role = finding.severity === "warning" ? "Warning" : index ? "Also" : "Cause";
  return `${role} (${finding.confidence})`;
}

const remedy = finding => facts([
  ["Fix on", finding.blamed &&
    [finding.blamed, " · ", el("code", [finding.kind, finding.reason].filter(Boolean).join("/"))]],
  ["Next", sentence(finding.advice)],
]);

const aftermath = finding => facts([
  ["Follows from it", finding.consequences.length > 0 &&
    el("ul", finding.consequences.map(({ text }) => el("li", text)))],
  ["Ruled out", finding.ruled_out],
]);

// "And 100 more stuck, 24 more waiting"
function restText(rest) {
  const size = state => rest.filter(group => group.state === state)
    .reduce((sum, group) => sum + group.size, 0);
  const parts = STATES.filter(size).map(state => `${number(size(state))} more ${state}`);
  return `And ${parts.join(", ")}`;
}

function whoIsStuck() {
  const weight = group => STATES.indexOf(group.state) - (group.blamed ? STATES.length : 0);
  const sorted = [...groups]
    .sort((a, b) => weight(a) - weight(b) || b.size - a.size);
  const rest = sorted.slice(GROUPS_LISTED);
  return groups.length > 0 && el("div", { id: "stuck" },
    el("h2.label", groups.some(isTroubled) ? "Who is stuck or dead" : "The ranks at the end"),
    el("ul", sorted.slice(0, GROUPS_LISTED).map(group =>
      el("li", groupTitle(group), el("div", groupText(group))))),
    rest.length > 0 && el("a", { href: "#graph" }, restText(rest)));
}

function coverageNotes() {
  const { events_lost: lost, events_before_ring: wrapped, blind_spots: spots } = verdict.coverage;
  return [
    verdict.findings_omitted > 0 &&
      `verbscope diagnose --json lists ${counted(verdict.findings_omitted, "more finding")}.`,
    lost > 0 && `Lost: ${counted(lost, "event")}.`,
    wrapped > 0 && `Not kept, to bound the trace: ${counted(wrapped, "event")}.`,
    ...spots.map(spot => `Blind spot: ${spot}.`),
    ...verdict.notes.map(note => `Note: ${note}.`),
  ].filter(Boolean).map(text => el("p.note", text));
}

function showVerdict() {
  const [root, ...others] = verdict.findings;
  $("#job").textContent = [
    data.program?.split("/").pop(),
    `${counted(verdict.coverage.ranks, "rank")} on ` +
      (data.hosts === 1 && lanes.length ? lanes[0].host : counted(data.hosts, "host")),
    duration(data.end),
    counted(verdict.coverage.events, "event"),
  ].filter(Boolean).join(" · ");
  $("#headline").textContent = sentence(verdict.headline);
  add($("#verdict"),
    el("div.columns",
      root && el("div", { id: "cause" }, el("h2.label", titleOf(root, 0)),
                 el("p.cause", sentence(root.summary)), remedy(root)),
      whoIsStuck()),
    root && [evidenceTable(root), aftermath(root)],
    others.map((finding, index) => el("details.finding",
      el("summary", el("strong", `${titleOf(finding, index + 1)}: `), `${finding.summary}.`),
      evidenceTable(finding), remedy(finding), aftermath(finding))),
    coverageNotes());
}
