// The wait-for graph. An arrow leads from the ranks that wait to those that they wait for.

const EDGE_WORDS = { needs: "for", any: "for any of", left: "for data from",
                     connected: "on connections to" };
const EDGES_NAMED = 4;

function groupTitle(group) {
  const lane = lanes[group.lanes[0]];
  return [
    link(() => goTo(lane, group.since), el("strong", group.name)),
    group.size > 3 && el("span.faint", ` (${number(group.size)})`),
    el(`span.state.${group.state}`, group.state),
    group.blamed && el("span.state.blamed", "fix here"),
  ];
}

function groupText(group) {
  const least = group.size > 1 ? "at least " : "";
  const lasted = group.text && group.duration > 0 && `, for ${least}${duration(group.duration)}`;
  return [group.text, group.site && [" at ", el("code", group.site)], lasted,
          group.ending && [group.text && "; then ", group.ending]];
}

function awaitedText(group) {
  const named = group.edges.slice(0, EDGES_NAMED).map(({ to, kind }) => {
    const other = groups[to], some = other.size > 1 && kind === "needs" ? "some of " : "";
    if (other === group) return `${EDGE_WORDS[kind]} ${some ? "one another" : other.name}`;
    return `${EDGE_WORDS[kind]} ${some}${other.name}${kind === "left" ? ", which returned" : ""}`;
  });
  const unnamed = group.edges.length - named.length;
  const more = unnamed ? `, and ${counted(unnamed, "more group")}` : "";
  return named.length > 0 && el("div.faint", `→ waiting ${named.join("; ")}${more}`);
}

const nodeOf = (group, awaited) => el(group.blamed ? "div.node.blamed" : "div.node",
                                      el("div", groupTitle(group)), groupText(group), awaited);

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

// Within a layer it is an arc, the wider the longer. Past a layer it goes over the top.
function edgePath(from, to, shift) {
  const right = node => node.offsetLeft + node.offsetWidth;
  const middle = node => node.offsetTop + node.offsetHeight / 2;
  const layer = node => [...node.closest(".graph").children].indexOf(node.parentElement);
  const [a, b] = [middle(from), middle(to)], ahead = layer(to) - layer(from);
  if (!ahead) {
    const x = right(from) + 2, far = x + Math.min(40 + Math.abs(b - a) / 10, 72);
    const [start, end] = from === to ? [a - 12, a + 12]
                                     : [a + Math.sign(b - a) * 26, b - Math.sign(b - a) * 26];
    return `M${x} ${start}C${far} ${start} ${far} ${end} ${x} ${end}`;
  }
  const [x1, x2] = ahead > 0 ? [right(from) + 2, to.offsetLeft - 2]
                             : [from.offsetLeft - 2, right(to) + 2];
  if (ahead < -1) return `M${x1} ${a - 24}h-18V6H${x2 + 22}V${b - 24}H${x2}`;
  const x = (x1 + x2) / 2, by = -ahead * shift;
  return `M${x1} ${a + by}C${x} ${a + by} ${x} ${b + by} ${x2} ${b + by}`;
}

// Two groups that wait for each other in the same way share an arrow with two tips.
function edgeOf(nodes, group, { to, kind }) {
  const index = groups.indexOf(group);
  const back = to !== index && groups[to].edges.find(edge => edge.to === index);
  const isMutual = back?.kind === kind;
  return !(isMutual && to < index) && svg("path", {
    class: `edge ${kind}`, "marker-end": "url(#tip)", "marker-start": isMutual && "url(#tip)",
    d: edgePath(nodes.get(group), nodes.get(groups[to]), back && !isMutual ? 10 : 0),
  });
}

function drawEdges(picture, nodes) {
  picture.replaceChildren(
    svg("marker", { id: "tip", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 7,
                    markerHeight: 7, orient: "auto-start-reverse" },
        svg("path", { d: "M0 0L10 5L0 10z" })));
  add(picture, [...nodes.keys()].map(group => group.edges.map(edge => edgeOf(nodes, group, edge))));
}

function arrowPicture(linked) {
  const nodes = new Map(linked.map(group => [group, nodeOf(group, awaitedText(group))]));
  const picture = svg("svg", { "aria-hidden": "true" });
  redraws.push(() => drawEdges(picture, nodes));
  return el("div.fits", el("div.graph", picture, layersOf(linked).map(layer =>
    el("div.layer", layer.map(group => nodes.get(group))))));
}

const boxes = some => el("div.loose", some.map(group => nodeOf(group)));

// As in a collective that all have entered. Its arrows would be a tangle, and say less.
const isAllToAll = linked => linked.length > 2 && linked.every(group => linked.every(other =>
  other === group || group.edges.some(({ to, kind }) => groups[to] === other && kind === "needs")));

// Nobody waits for them, and their arrows to several members of a cycle or chain would hide it.
function bystandersOf(targets) {
  const hasChain = [...targets].some(group => group.edges.some(({ to }) => groups[to] !== group));
  return groups.filter(group => hasChain && !targets.has(group) && group.edges.length > 1);
}

function showGraph() {
  const targets = new Set(groups.flatMap(group => group.edges.map(({ to }) => groups[to])));
  const bystanders = bystandersOf(targets);
  const isLinked = group => group.edges.length > 0 || targets.has(group);
  const linked = groups.filter(group => isLinked(group) && !bystanders.includes(group));
  const intro = more =>
    el("p.faint", `How the ranks stood at the end. Those in the same state share a box. ${more}`);
  if (!linked.length) {
    add($("#graph"), intro("No rank was waiting for a particular other."));
  } else if (isAllToAll(linked)) {
    add($("#graph"), intro(""), el("div.knot",
      el("strong", "⇄ Each of these is waiting for all the others"), boxes(linked)));
  } else {
    add($("#graph"), intro("An arrow leads to those that are waited for."), arrowPicture(linked));
  }
  add($("#graph"),
    bystanders.length > 0 && [el("h3", "↑ Held up behind those"),
      el("div.loose", bystanders.map(group => nodeOf(group, awaitedText(group))))],
    boxes(groups.filter(group => !isLinked(group))));
}
