// The captured threads' stacks, merged as `verbscope stacks` has them.

const stackBranches = ({ branches, more }) => [branches.map(stackBranch),
  more && el("p.faint", `And ${more}; verbscope stacks --json lists them.`)];

// The libraries' own threads start out closed.
function stackBranch(branch) {
  const { who, frames, has_own_line: isOwn } = branch;
  return el("details.stack", { open: isOwn ? "" : null },
    el("summary", who, !isOwn && el("span.faint", " (in libraries only)")),
    frames.map(frame => el("div.frame", frame)), stackBranches(branch));
}

function showStacks() {
  add($("#stacks"), data.stacks.branches.length ? stackBranches(data.stacks)
    : el("p.faint", "No stacks were captured. A snapshot, attach or a time limit takes them."));
}
