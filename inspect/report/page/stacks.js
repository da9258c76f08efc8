// The captured threads' stacks, merged as `verbscope stacks` has them.

const MOST_BRANCHES = 40;

function stackBranches(branches) {
  const more = branches.length - MOST_BRANCHES;
  return [branches.slice(0, MOST_BRANCHES).map(stackBranch),
          more > 0 && el("p.faint", `And ${number(more)} more; verbscope stacks prints them.`)];
}

// The libraries' own threads start out closed.
function stackBranch({ who, frames, branches, has_own_line: isOwn }) {
  return el("details.stack", { open: isOwn ? "" : null },
    el("summary", who, !isOwn && el("span.faint", " (in libraries only)")),
    frames.map(frame => el("div.frame", frame)), stackBranches(branches));
}

function showStacks() {
  add($("#stacks"), data.stacks.length ? stackBranches(data.stacks)
    : el("p.faint", "No stacks were captured. A snapshot, attach or a time limit takes them."));
}
