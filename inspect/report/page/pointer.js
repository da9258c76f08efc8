// What a mouse or a finger does to the timeline.

const timeAt = pointer => scaleFor(frame.clientWidth).time(pointOn(sheet, pointer).x);

// The lane under the pointer, and the flag, call or event of it that is meant.
function pointedAt(pointer) {
  const { order, shape } = rows, { x, y } = pointOn(sheet, pointer);
  const lane = y >= AXIS && order[Math.floor((y - AXIS + frame.scrollTop) / shape.height)];
  if (!lane) return {};
  const time = x < GUTTER ? anchor() : timeAt(pointer), level = y - topOf(lane);
  const flag = level < shape.flags + FLAG / 2 &&
    lane.flagsDrawn.findLast(piece => Math.abs(piece.drawnAt - x) <= FLAG / 2);
  const call = !flag && level <= shape.calls + shape.bar
    ? eventsOf(lane).findLastIndex(event => event.time <= time && time <= event.until) : -1;
  const meant = flag ? flag.time_ns : time;
  return { lane, time: meant, index: call >= 0 ? call : nearestEvent(lane, meant) };
}

// A flag may be drawn beside its time, so a double click zooms in on what its first click meant.
function followClicks(hasDragged) {
  let meant = null;
  sheet.addEventListener("click", click => {
    if (click.detail > 1 || hasDragged()) return;
    const { lane, index, time } = pointedAt(click);
    meant = time ?? timeAt(click);
    if (lane) view.choose(lane, index);
  });
  sheet.addEventListener("dblclick", () => {
    if (!hasDragged()) view.zoom(0.25, view.has(meant) ? meant : anchor());
  });
}

function followPointer() {
  let grip = null, hasDragged = false;
  sheet.addEventListener("pointerdown", pointer => {
    if (pointer.button) return;
    grip = { x: pointer.clientX, time: timeAt(pointer) };
    hasDragged = false;
    sheet.setPointerCapture(pointer.pointerId);
  });
  sheet.addEventListener("pointermove", pointer => {
    if (!grip) {
      const { lane, index } = pointedAt(pointer);
      sheet.title = index >= 0 ? eventLine(eventsOf(lane)[index]) : "";
    } else if (!press.isEcho && (hasDragged || Math.abs(pointer.clientX - grip.x) > 3)) {
      hasDragged = true;
      view.show(view.from + grip.time - timeAt(pointer), view.span);
    }
  });
  for (const type of ["pointerup", "pointercancel"]) {
    sheet.addEventListener(type, () => { grip = null; });
  }
  followClicks(() => hasDragged);
  sheet.addEventListener("wheel", wheel => {
    if (!wheel.ctrlKey && !wheel.metaKey) return;
    wheel.preventDefault();
    view.zoom(2 ** clamp(wheel.deltaY / 150, -1, 1), timeAt(wheel));
  }, { passive: false });
}
