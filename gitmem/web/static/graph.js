// Panning and zooming the graph. The server has placed its nodes, and each is a link.

const DRAG_FROM = 4;
const ZOOM_RANGE = [0.05, 4];
const NARROW = 700;
// Labels are 15 units high, so they get 12 pixels.
const READABLE_SCALE = 0.8;
const graph = () => document.getElementById("graph");
const pointAt = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(graph().getScreenCTM().inverse());

function show(x, y, width, height) {
  graph().setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}

function pan(right, down) {
  const { x, y, width, height } = graph().viewBox.baseVal;
  show(x + right, y + down, width, height);
}

// Shows the whole graph, or in a narrow window its most linked part.
function reset() {
  if (!graph()) return;
  const [left, top, wide, high] = graph().dataset.view.split(" ").map(Number);
  const box = graph().getBoundingClientRect();
  if (box.width >= NARROW) return show(left, top, wide, high);
  const [width, height] = [box.width / READABLE_SCALE, box.height / READABLE_SCALE];
  const { cx, cy } = graph().querySelector("circle");
  const start = (middle, size, from, length) =>
    size >= length ? from + (length - size) / 2 : Math.min(Math.max(middle - size / 2, from), from + length - size);
  show(start(cx.baseVal.value, width, left, wide), start(cy.baseVal.value, height, top, high), width, height);
}

// Zooms around a point. A factor of 0 resets the view.
function zoom(factor, point) {
  const whole = graph().dataset.view.split(" ");
  const { x, y, width, height } = graph().viewBox.baseVal;
  const share = (width * factor) / whole[2];
  if (!factor) return reset();
  if (share < ZOOM_RANGE[0] || share > ZOOM_RANGE[1]) return;
  const at = point ?? { x: x + width / 2, y: y + height / 2 };
  show(at.x - (at.x - x) * factor, at.y - (at.y - y) * factor, width * factor, height * factor);
}

reset();
document.addEventListener("refreshed", reset);
matchMedia("(orientation: portrait)").addEventListener("change", reset);

let grip = null;
const fingers = new Map();

function spread() {
  const [one, other] = fingers.values();
  const middle = { clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2 };
  return { middle, distance: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1 };
}

document.addEventListener("pointerdown", (event) => {
  grip = event.target.closest("#graph") && { point: pointAt(event), start: event, moved: fingers.size > 0 };
  if (grip && event.pointerType === "touch") fingers.set(event.pointerId, event);
});

document.addEventListener("pointermove", (event) => {
  if (!grip || !event.buttons) return;
  const before = fingers.size === 2 && spread();
  if (fingers.has(event.pointerId)) fingers.set(event.pointerId, event);
  if (before) return zoom(before.distance / spread().distance, pointAt(spread().middle));
  grip.moved ||= Math.hypot(event.clientX - grip.start.clientX, event.clientY - grip.start.clientY) > DRAG_FROM;
  const point = pointAt(event);
  if (grip.moved) pan(grip.point.x - point.x, grip.point.y - point.y);
});

for (const name of ["pointerup", "pointercancel"]) {
  document.addEventListener(name, (event) => {
    fingers.delete(event.pointerId);
    // The finger that stays drags on from where it is.
    for (const finger of grip ? fingers.values() : []) grip.point = pointAt(finger);
  });
}

// Brings a node that Tab has reached into the middle, if it is out of view.
document.addEventListener("focusin", ({ target }) => {
  if (!target.matches("#graph a:focus-visible")) return;
  const [frame, node] = [graph().getBoundingClientRect(), target.getBoundingClientRect()];
  const isInside = node.left >= frame.left && node.right <= frame.right && node.top >= frame.top && node.bottom <= frame.bottom;
  const { cx, cy } = target.querySelector("circle");
  const { width, height } = graph().viewBox.baseVal;
  if (!isInside) show(cx.baseVal.value - width / 2, cy.baseVal.value - height / 2, width, height);
  requestAnimationFrame(() => graph().scrollIntoView({ block: "nearest" }));
});

document.addEventListener("dragstart", (event) => grip && event.preventDefault());

document.addEventListener("click", (event) => {
  // A drag that ends on a node does not open it.
  if (grip?.moved) event.preventDefault();
  grip = null;
  const button = event.target.closest("[data-zoom]");
  if (button) zoom(Number(button.dataset.zoom));
});

document.addEventListener(
  "wheel",
  (event) => {
    if (!event.target.closest("#graph")) return;
    event.preventDefault();
    zoom(Math.exp(Math.max(-0.3, Math.min(event.deltaY / 400, 0.3))), pointAt(event));
  },
  { passive: false },
);

document.addEventListener("keydown", (event) => {
  if (!event.target.closest("#graph") || event.ctrlKey || event.metaKey) return;
  const stride = graph().viewBox.baseVal.width / 12;
  const steps = { ArrowLeft: [-stride, 0], ArrowRight: [stride, 0], ArrowUp: [0, -stride], ArrowDown: [0, stride] };
  const factors = { "+": 0.75, "=": 0.75, "-": 1.333, 0: 0 };
  if (event.key in steps) pan(...steps[event.key]);
  else if (event.key in factors) zoom(factors[event.key]);
  else return;
  event.preventDefault();
});
