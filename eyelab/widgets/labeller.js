// The browser's half of `Labeller` in labeller.py. Users' text only ever goes into textContent.

const [WIDTH, HEIGHT] = [620, 360]; // the most that the picture may take
const BUTTONS = [
  ["Accept (Enter)", "Enter", "accept"],
  ["Back (B)", "b", "move", -1],
  ["Next (N)", "n", "move", 1],
  ["No eyes (X)", "x", "clear"],
  ["Zoom (Z)", "z", "zoom"],
  ["Undo (U)", "u", "undo"],
];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP =
  "Click to move the nearer mark. Or press 1 or 2 for an eye, and the arrow keys to move it " +
  "(faster with Shift). P names the person. Tab leaves.";

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  const root = add(el, "div", { className: "eyelab-labeller" });
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take X to mean "cut the cell"
  const title = add(root, "div", { className: "title" });
  const controls = add(root, "div", { className: "controls" });
  const stage = add(root, "div", { className: "stage", tabIndex: 0, role: "application" });
  stage.ariaLabel = HELP;
  const frame = add(stage, "div", { className: "frame" });
  const picture = add(frame, "img", { draggable: false, alt: "" });
  const marks = [0, 1].map(() => add(frame, "div"));
  const status = add(root, "div", { role: "status" });
  const remark = add(root, "div", { className: "help" });
  add(root, "div", { className: "help", textContent: HELP });

  function send(action, value = null) {
    status.textContent = "Waiting for the kernel… If this stays, nothing is saved: rerun the cell.";
    model.send({ action, index: model.get("view").index, value });
  }

  for (const [textContent, , action, value] of BUTTONS) {
    add(controls, "button", { textContent, className: "jupyter-button" }).onclick = () => {
      send(action, value);
      stage.focus({ preventScroll: true });
    };
  }
  const person = add(controls, "input", { placeholder: "Person (P)", ariaLabel: "Person" });
  person.onchange = () => send("person", person.value);

  // Pixel centres are at integers, so the picture's edge is half a pixel before the first.
  picture.onclick = (event) => {
    const [x0, y0, x1, y1] = model.get("view").region;
    const box = picture.getBoundingClientRect();
    stage.focus({ preventScroll: true });
    send("click", [
      x0 - 0.5 + ((event.clientX - box.left) / box.width) * (x1 - x0),
      y0 - 0.5 + ((event.clientY - box.top) / box.height) * (y1 - y0),
    ]);
  };

  root.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const button = BUTTONS.find((entry) => entry[1] === key);
    if (event.target === person) {
      if (key !== "Enter") return;
      stage.focus({ preventScroll: true });
    } else if (key === "Enter" && event.target !== stage) {
      return; // it presses the button that has the focus
    } else if (button) {
      if (!event.repeat) send(button[2], button[3]); // a held key must not accept unseen guesses
    } else if (key in ARROWS) {
      send("nudge", ARROWS[key].map((step) => step * (event.shiftKey ? 10 : 1)));
    } else if (key === "1" || key === "2") {
      send("select", key - 1);
    } else if (key === "p") {
      person.focus();
      person.select();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };

  function show() {
    const view = model.get("view");
    const [x0, y0, x1, y1] = view.region;
    frame.style.width = `${Math.min(WIDTH, (HEIGHT * (x1 - x0)) / (y1 - y0))}px`;
    frame.style.aspectRatio = `${x1 - x0} / ${y1 - y0}`;
    if (picture.src !== model.get("picture")) picture.src = model.get("picture");
    marks.forEach((mark, index) => {
      const [x, y] = view.eyes[index] ?? [];
      mark.hidden = x === undefined;
      mark.className = view.saved ? "mark saved" : "mark";
      mark.classList.toggle("selected", index === view.selected);
      mark.style.left = `${(100 * (x + 0.5 - x0)) / (x1 - x0)}%`;
      mark.style.top = `${(100 * (y + 0.5 - y0)) / (y1 - y0)}%`;
    });
    if (document.activeElement !== person) person.value = view.person;
    title.textContent = view.title;
    status.textContent = view.status;
    remark.textContent = view.remark;
  }
  model.on("change:view", show);
  show();
  return () => model.off("change:view", show);
}

export default { render };
