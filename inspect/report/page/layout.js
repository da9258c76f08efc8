// Keeps the page within the width of its window, or of the paper.

const paper = { isInUse: false, watchers: [] };

// What is too wide for a `.fits` box is stacked: a table's cells then carry their titles.
function fit(boxes = document.querySelectorAll(".fits")) {
  const changed = [...boxes].filter(each => each.dataset.width !== `${each.clientWidth}`);
  changed.forEach(each => each.classList.remove("stacked"));
  changed.filter(each => each.scrollWidth > each.clientWidth)
    .forEach(each => each.classList.add("stacked"));
  changed.forEach(each => { each.dataset.width = each.clientWidth; });
}

// A canvas does not flow, so the page is laid out and drawn for paper before it is printed.
function usePaper(isInUse) {
  paper.watchers.forEach(watch => watch(isInUse));
  paper.isInUse = isInUse;
  document.documentElement.classList.toggle("paper", isInUse);
  redraw();
}

function followLayout() {
  let top = 0;
  redraws.unshift(() => fit());
  addEventListener("resize", redraw);
  addEventListener("toggle", () => fit(), true);
  addEventListener("beforeprint", () => {
    top = scrollY;
    usePaper(true);
  });
  addEventListener("afterprint", () => {
    usePaper(false);
    scrollTo(0, top);
  });
}
