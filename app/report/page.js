const every = (selector) => [...document.querySelectorAll(selector)];
const clamp = (value, least, greatest) => Math.min(Math.max(value, least), greatest);

// Calls `move` with each move of a pointer that went down on the element.
function onDrag(element, move) {
  element.addEventListener("pointerdown", (down) => {
    // A second finger makes a pinch.
    if (!down.isPrimary) return void (element.onpointermove = null);
    down.stopPropagation();
    element.setPointerCapture(down.pointerId);
    let last = down;
    element.onpointermove = (event) => {
      if (event.pointerId !== down.pointerId) return;
      move(event, event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
  });
  element.addEventListener("lostpointercapture", () => (element.onpointermove = null));
}

// Calls `pinch` with each change in the span of two fingers, their centre, and how that moved.
function onPinch(element, pinch) {
  let last = null;
  const track = (event) => {
    if (event.touches.length !== 2) return void (last = null);
    event.preventDefault();
    const [a, b] = event.touches;
    const now = {
      span: Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1),
      clientX: (a.clientX + b.clientX) / 2,
      clientY: (a.clientY + b.clientY) / 2,
    };
    if (last) pinch(now.span / last.span, now, now.clientX - last.clientX, now.clientY - last.clientY);
    last = now;
  };
  for (const name of ["touchstart", "touchmove", "touchend"]) element.addEventListener(name, track, { passive: false });
}

function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof HTMLSelectElement) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  });
}

function setUpZoom(viewer) {
  const greatestZoom = 32;
  const size = [Number(viewer.dataset.width), Number(viewer.dataset.height)];
  const room = () => [viewer.clientWidth, viewer.clientHeight];
  // Only at a whole factor are all pixels the same size.
  const fitting = () => {
    const most = Math.min(room()[0] / size[0], room()[1] / size[1], greatestZoom);
    return most < 1 ? most : Math.floor(most);
  };
  let zoom = fitting();
  let corner = [0, 0];

  function draw() {
    corner = corner.map((at, i) => {
      const spare = room()[i] - size[i] * zoom;
      return spare >= 0 ? spare / 2 : clamp(at, spare, 0);
    });
    const [left, top] = corner.map((at) => `${Math.round(at)}px`);
    const [width, height] = size.map((length) => `${length * zoom}px`);
    for (const image of every(".layer > *")) Object.assign(image.style, { left, top, width, height });
    viewer.classList.toggle("enlarged", zoom >= 1);
    // While the picture has nowhere to move, a swipe scrolls the page.
    viewer.classList.toggle("pannable", size[1] * zoom > room()[1] + 1);
    document.querySelector("#zoom").value = `${Math.round(100 * zoom)}%`;
  }

  // What lies under the pointer, or else in the middle, stays there.
  function zoomTo(requested, event) {
    const box = viewer.getBoundingClientRect();
    const pivot = event ? [event.clientX - box.left, event.clientY - box.top] : room().map((length) => length / 2);
    const next = clamp(requested, Math.min(fitting(), 1), greatestZoom);
    corner = corner.map((at, i) => pivot[i] - ((pivot[i] - at) * next) / zoom);
    zoom = next;
    draw();
  }
  const step = (factor, event) => zoomTo(2 ** (factor > 1 ? Math.floor : Math.ceil)(Math.log2(zoom)) * factor, event);

  function pan(across, down) {
    corner = [corner[0] + across, corner[1] + down];
    draw();
  }

  const stride = 64;
  onDrag(viewer, (event, across, down) => pan(across, down));
  onKeys(viewer.parentNode, {
    "+": () => step(2), "=": () => step(2), "-": () => step(0.5), 0: () => zoomTo(fitting()), 1: () => zoomTo(1),
    ArrowLeft: () => pan(stride, 0), ArrowRight: () => pan(-stride, 0),
    ArrowUp: () => pan(0, stride), ArrowDown: () => pan(0, -stride),
  });
  viewer.addEventListener("dblclick", (event) => step(event.shiftKey ? 0.5 : 2, event));
  viewer.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomTo(zoom * 2 ** clamp(-event.deltaY / 100, -1, 1), event);
  });
  onPinch(viewer, (factor, centre, across, down) => {
    zoomTo(zoom * factor, centre);
    pan(across, down);
  });
  for (const box of every("#show-errors")) box.onchange = () => (document.querySelector(".errors").hidden = !box.checked);
  for (const button of every("[data-zoom]")) button.onclick = () => zoomTo(Number(button.dataset.zoom) || fitting());
  for (const button of every("[data-step]")) button.onclick = () => step(Number(button.dataset.step));
  document.querySelector("#background").onchange = (event) => (viewer.dataset.background = event.target.value);
  addEventListener("resize", () => zoomTo(zoom));
  draw();
}

function setUpDivider(divider) {
  const viewer = divider.parentNode;
  const moveTo = (percent) => {
    divider.ariaValueNow = clamp(percent, 0, 100);
    viewer.style.setProperty("--split", `${divider.ariaValueNow}%`);
  };
  const by = (percent) => (event) => moveTo(Number(divider.ariaValueNow) + percent / (event.shiftKey ? 5 : 1));
  onDrag(divider, (event) => moveTo((100 * (event.clientX - viewer.getBoundingClientRect().left)) / viewer.clientWidth));
  onKeys(divider, {
    ArrowLeft: by(-5), ArrowRight: by(5), PageDown: by(-25), PageUp: by(25), Home: () => moveTo(0), End: () => moveTo(100),
  });
  moveTo(50);
}

function tieToItsEntry(element) {
  const light = (on) => () => every(`[data-entry="${element.dataset.entry}"]`).forEach((tied) => tied.classList.toggle("lit", on));
  for (const name of ["pointerenter", "focus"]) element.addEventListener(name, light(true));
  for (const name of ["pointerleave", "blur"]) element.addEventListener(name, light(false));
}

// Rows without a value come last either way.
function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  every("th").forEach((other) => (other.ariaSort = null));
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const compare = (a, b) =>
    "value" in a.dataset
      ? (a.dataset.value === "") - (b.dataset.value === "") || direction * (a.dataset.value - b.dataset.value)
      : direction * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  const body = document.querySelector("tbody");
  const cellOf = (row) => row.cells[heading.cellIndex];
  [...body.rows].sort((a, b) => compare(cellOf(a), cellOf(b))).forEach((row) => body.append(row));
}

every("#viewer").forEach(setUpZoom);
every(".divider").forEach(setUpDivider);
every("[data-entry]").forEach(tieToItsEntry);
every("th").forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
