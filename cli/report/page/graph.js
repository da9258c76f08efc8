// The wait-for graph. An arrow leads from the ranks that wait to those that they wait for.

const EDGE_WORDS = { needs: "for", any: "for any of", connected: "on connections to" };

function groupTitle(group) {
  const lane = lanes[group.lanes[0]];
  return [
    link(() => goTo(lane, group.since), el("strong", group.name)),
    group.lanes.length > 3 && el("span.faint", ` (${number(group.lanes.length)})`),
    el(`span.state.${group.state}`, group.state),
    group.blamed && el("span.state.blamed", "fix here"),
  ];
}

function groupText(group) {
  const least = group.lanes.length > 1 ? "at least " : "";
  const lasted = group.text && group.duration > 0 && `, for ${least}${duration(group.duration)}`;
  return [group.text, group.site && [" at ", el("code", group.site)], lasted,
          group.ending && [group.text && "; then ", group.ending]];
}

function awaitedText(group) {
  const named = group.edges.slice(0, 3).map(({ to, kind }) => {
    const other = groups[to], some = other.lanes.length > 1 && kind === "needs" ? "some of " : "";
    if (other === group) return `${EDGE_WORDS[kind]} ${some ? "one another" : other.name}`;
    return `${EDGE_WORDS[kind]} ${some}${other.name}`;
  });
  const more = group.edges.length > 3 ? `, and ${counted(group.edges.length - 3, "more group")}` : "";
  return named.length > 0 && el("div.faint", `→ waiting ${named.join("; ")}${more}`);
}

const nodeOf = group => el(group.blamed ? "div.node.blamed" : "div.node",
                           el("div", groupTitle(group)), groupText(group), awaitedText(group));

// Those who wait for nobody come last, and the others before those that they wait for.
function layersOf(linked) {
  const depths = new Map();
  const waitsForOthers = group => group.edges.some(({ to }) => groups[to] !== group);
  const spread = (front, depth) => {
    if (!front.length) return;
    front.forEach(group => depths.set(group, depth));
    spread(linked.filter(group => !depths.has(group) &&
                                  group.edges.some(({ to }) => front.includes(groups[to]))),
           depth + 1);
  };
  spread(linked.filter(group => !waitsForOthers(group)), 0);
  for (const group of linked) spread(depths.has(group) ? [] : [group], 0);
  const layers = [];
  depths.forEach((depth, group) => (layers[depth] ??= []).push(group));
  return layers.reverse();
}

function edgePath(from, to) {
  const right = node => node.offsetLeft + node.offsetWidth;
  const middle = node => node.offsetTop + node.offsetHeight / 2;
  if (from.offsetLeft === to.offsetLeft) {
    const [a, b] = [middle(from) - 12, middle(to) + 12], x = right(from);
    return `M${x} ${a}C${x + 55} ${a - 8} ${x + 55} ${b + 8} ${x + 2} ${b}`;
  }
  const forward = from.offsetLeft < to.offsetLeft, shift = forward ? -10 : 10;
  const [x1, x2] = forward ? [right(from), to.offsetLeft - 2] : [from.offsetLeft, right(to) + 2];
  const [a, b] = [middle(from) + shift, middle(to) + shift], x = (x1 + x2) / 2;
  return `M${x1} ${a}C${x} ${a} ${x} ${b} ${x2} ${b}`;
}

function drawEdges(picture, nodes) {
  picture.replaceChildren(
    svg("marker", { id: "tip", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 7,
                    markerHeight: 7, orient: "auto" }, svg("path", { d: "M0 0L10 5L0 10z" })),
    ...[...nodes].flatMap(([group, node]) => group.edges.map(({ to, kind }) =>
      svg("path", { class: `edge ${kind}`, d: edgePath(node, nodes.get(groups[to])),
                    "marker-end": "url(#tip)" }))));
}

function showGraph() {
  const targets = new Set(groups.flatMap(group => group.edges.map(({ to }) => groups[to])));
  const linked = groups.filter(group => group.edges.length || targets.has(group));
  const nodes = new Map(linked.map(group => [group, nodeOf(group)]));
  const picture = svg("svg", { "aria-hidden": "true" });
  add($("#graph"),
    el("p.faint", "At the moment that the verdict judges. Ranks in the same state share a box. ",
       linked.length ? "An arrow leads to the ranks that are waited for."
                     : "No rank was waiting for a particular other."),
    linked.length > 0 && el("div.scrolls", el("div.graph", picture, layersOf(linked).map(layer =>
      el("div.layer", layer.map(group => nodes.get(group)))))),
    el("div.loose", groups.filter(group => !nodes.has(group)).map(nodeOf)));
  drawEdges(picture, nodes);
  redraws.push(() => drawEdges(picture, nodes));
}
