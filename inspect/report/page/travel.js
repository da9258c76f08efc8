// Moving about the page: what the browser's Back undoes, and which clicks are meant.

// A click may move the page, so the second half of a double click would hit something else.
const press = { x: 0, y: 0, hasMovedPage: false, isEcho: false };

// The handler of a click that scrolls or rearranges. The end of a drag over text is no click.
const moving = action => click => {
  const hasDragged = click.detail > 0 &&
                     Math.hypot(click.clientX - press.x, click.clientY - press.y) > 3;
  if (hasDragged && !getSelection().isCollapsed) return;
  press.hasMovedPage = true;
  action();
};

function dropEchoes(mouse) {
  if (mouse.type === "mousedown") {
    press.hasMovedPage &&= mouse.detail > 1;
    Object.assign(press, { x: mouse.clientX, y: mouse.clientY, isEcho: press.hasMovedPage });
  }
  if (!press.isEcho || mouse.detail === 0) return;
  mouse.preventDefault();
  mouse.stopPropagation();
}

// What had the focus before each trip, by the trip's number.
const origins = [];
const place = () =>
  ({ lane: view.lane?.index ?? -1, index: view.index, from: view.from, span: view.span });

// The browser itself remembers how far each entry of its history was scrolled.
function travel(go) {
  history.replaceState({ ...place(), origin: origins.push(document.activeElement) - 1 }, "");
  history.pushState(null, "");
  go();
  history.replaceState(place(), "");
}

function comeBack({ state }) {
  if (!state) return;
  view.choose(lanes[state.lane] ?? null, state.index);
  view.show(state.from, state.span);
  origins[state.origin]?.focus({ preventScroll: true });
}

function followTravel() {
  for (const type of ["mousedown", "click", "dblclick"]) addEventListener(type, dropEchoes, true);
  addEventListener("pointerdown", () => { press.isEcho = false; }, true);
  addEventListener("click", click => {
    if (!click.target.closest("a[href]")) return;
    press.hasMovedPage = true;
    history.replaceState(place(), "");
  });
  addEventListener("popstate", comeBack);
  const offerReturn = () => {
    $("#to-verdict").hidden = $("#verdict h1").getBoundingClientRect().bottom > 0;
  };
  addEventListener("scroll", offerReturn);
  redraws.push(offerReturn);
}
