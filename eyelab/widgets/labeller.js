// The browser's half of `Labeller` in labeller.py. Users' text only ever goes into textContent.

const BUTTONS = [
  ["Accept (Enter)", "Enter", "accept"],
  ["Back (B)", "b", "move", -1],
  ["Next (N)", "n", "move", 1],
  ["No eyes (X)", "x", "clear"],
  ["Zoom (Z)", "z", "zoom"],
  ["Undo (U)", "u", "undo"],
  ["Next face (F)", "f", "face", 1],
  ["Add face (A)", "a", "add"],
  ["Remove face (R)", "r", "remove"],
];
const LEAVE_THE_FACE = ["accept", "move", "jump", "undo", "face", "choose", "remove"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP =
  "Click an eye to move its mark. Or press 1 or 2 for an eye, and the arrow keys to move it " +
  "(faster with Shift). Press letters without Shift. Esc gives the keys back to the notebook.";
const WAITING = "Waiting for the kernel… If this stays, nothing is saved: rerun the cell.";

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A picture with the faces' marks on it, of at most `width` by `height` pixels.
// Pixel centres are at integers, so the picture's edge is half a pixel before the first.
function addPicture(parent, width, height, onClick) {
  const frame = add(parent, "div", { className: "frame" });
  const image = add(frame, "img", { draggable: false });
  const marks = add(frame, "div");
  let x0, y0, x1, y1;

  image.onclick = (event) => {
    const box = image.getBoundingClientRect();
    onClick([
      x0 - 0.5 + ((event.clientX - box.left) / box.width) * (x1 - x0),
      y0 - 0.5 + ((event.clientY - box.top) / box.height) * (y1 - y0),
    ]);
  };

  function place(className, [x, y], face, isCurrent) {
    const element = add(marks, "div", { className });
    element.classList.toggle("saved", face.saved);
    element.classList.toggle("current", isCurrent);
    element.style.left = `${(100 * (x + 0.5 - x0)) / (x1 - x0)}%`;
    element.style.top = `${(100 * (y + 0.5 - y0)) / (y1 - y0)}%`;
    return element;
  }

  return (source, region, view) => {
    [x0, y0, x1, y1] = region;
    frame.style.width = `${Math.min(width, (height * (x1 - x0)) / (y1 - y0))}px`;
    frame.style.aspectRatio = `${x1 - x0} / ${y1 - y0}`;
    if (image.src !== source) image.src = source;
    const spots = view.faces[view.current].eyes.map(([x, y]) => `(${x.toFixed()}, ${y.toFixed()})`);
    image.alt = `The photo. This face's marks: ${spots.join(" and ") || "none"}.`;
    marks.replaceChildren();
    view.faces.forEach((face, number) => {
      const isCurrent = number === view.current;
      face.eyes.forEach((eye, side) => {
        const mark = place("mark", eye, face, isCurrent);
        mark.classList.toggle("selected", isCurrent && side === view.selected);
      });
      if (view.faces.length > 1 && face.eyes.length) {
        const [[left, top], [right, bottom]] = [face.eyes[0], face.eyes.at(-1)];
        const below = [(left + right) / 2, Math.max(top, bottom)];
        place("tag", below, face, isCurrent).textContent = `${number + 1} ${face.person}`.trim();
      }
    });
  };
}

function render({ model, el }) {
  const root = add(el, "div", { className: "eyelab-labeller", tabIndex: -1 });
  const heading = add(root, "div", { className: "row" });
  const title = add(heading, "div", { className: "title" });
  const jump = add(heading, "input", { placeholder: "Go to photo (G)", ariaLabel: "Go to photo" });
  const controls = add(root, "div", { className: "row" });
  const naming = add(root, "div", { className: "row" });
  const whichFace = add(naming, "div", { className: "which-face" });
  const person = add(naming, "input", { placeholder: "Person (P)", ariaLabel: "Person" });
  const aboutName = add(naming, "div", { className: "about-name" });
  const pictures = add(root, "div", { className: "pictures" });
  const stage = add(pictures, "div", { className: "stage", tabIndex: 0, role: "application" });
  const overview = add(pictures, "div", { className: "overview" });
  const status = add(root, "div", { role: "status" });
  const asking = add(pictures, "div", { className: "question", role: "alert" });
  const question = add(asking, "div");
  const yes = add(asking, "button", { textContent: "Yes (Delete)", className: "jupyter-button" });
  const news = add(root, "div", { className: "news", role: "alert" });
  const remark = add(root, "div", { className: "help" });
  add(root, "div", { className: "help", textContent: HELP });
  stage.ariaLabel = HELP;
  const drawStage = addPicture(stage, 560, 360, (point) => send("click", point));
  const drawOverview = addPicture(overview, 240, 330, (point) => send("choose", point));
  add(overview, "div", { className: "help", textContent: "Is every face marked?" });

  let awaited = null; // the ticket of the last message, until the kernel has answered it
  let isEdited = false; // the box holds a name that has not been sent
  let openedBy = "mouse"; // or "p", which may have been part of a word; or "text", without a P

  // The kernel asks before a `typed` action loses any work.
  function send(action, value = null, typed = false) {
    if (action !== "person") sendName(); // it was typed first
    awaited = Math.random().toString(36);
    status.textContent = WAITING;
    if (LEAVE_THE_FACE.includes(action)) root.classList.add("leaving");
    model.send({ action, value, seen: model.get("view").reply, ticket: awaited, typed });
  }

  function sendName() {
    if (!isEdited) return;
    isEdited = false;
    send(openedBy === "text" ? "text" : "person", person.value, openedBy !== "mouse");
  }

  function focusPicture() {
    stage.focus({ preventScroll: true });
  }

  for (const [textContent, , action, value] of BUTTONS) {
    const button = add(controls, "button", { textContent, className: "jupyter-button" });
    button.onclick = () => send(action, value);
  }
  yes.tabIndex = -1; // or a name, Tab and Enter would press it
  yes.onclick = () => send("confirm");
  root.onclick = (event) => event.target.matches("input") || focusPicture();

  person.oninput = () => {
    isEdited = true;
    aboutName.textContent = "Press Enter to keep this name, or Esc if it is none.";
  };
  person.onblur = () => {
    sendName();
    openedBy = "mouse";
  };
  for (const box of [person, jump]) {
    box.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") isEdited = false;
      else if (box === jump && jump.value.trim()) send("jump", jump.value);
      focusPicture();
      showName();
    };
  }

  function onKey(event) {
    // A capital begins a name, and is no command, unless Caps Lock made it.
    const isLocked = event.key.length === 1 && event.getModifierState("CapsLock");
    const key = isLocked ? event.key.toLowerCase() : event.key;
    const button = BUTTONS.find((entry) => entry[1] === key);
    const box = { p: person, g: jump }[key];
    if (button) {
      // A held key must not accept unseen guesses.
      if (!event.repeat) send(button[2], button[3], true);
    } else if (key === "Delete") {
      send("confirm");
    } else if (key in ARROWS) {
      // A held key keeps to the kernel's pace, so that the mark stops when the key is let go.
      if (event.repeat && awaited) return;
      send("nudge", ARROWS[key].map((step) => step * (event.shiftKey ? 10 : 1)));
    } else if (key === "1" || key === "2") {
      send("select", key - 1, true);
    } else if (box) {
      if (box === person) openedBy = "p";
      box.focus();
      box.select();
    } else if (key !== "Backspace") {
      // It is text. In the box, the letters and the Enter that follow cannot act as commands.
      openedBy = "text";
      person.focus();
      person.value = ["Dead", "Process"].includes(key) ? "" : event.key;
      person.oninput();
    }
  }

  // The box shows the kernel's name, unless the user has typed one that is still on its way.
  function showName() {
    if (isEdited || awaited) return;
    const view = model.get("view");
    const name = view.faces[view.current].person;
    aboutName.textContent = view.about_name;
    if (person.value === name) return;
    person.value = name;
    if (document.activeElement === person) person.select(); // so that typing replaces it
  }

  function show() {
    const view = model.get("view");
    if (view.ticket === awaited) awaited = null;
    if (!awaited) root.classList.remove("leaving");
    drawStage(model.get("picture"), view.region, view);
    drawOverview(model.get("overview"), [0, 0, ...view.size], view);
    title.textContent = view.title;
    whichFace.textContent = `Face ${view.current + 1} of ${view.faces.length}`;
    status.textContent = awaited ? WAITING : view.status;
    question.textContent = view.question;
    asking.style.display = view.question ? "" : "none";
    news.textContent = view.news.join("\n");
    if (news.textContent.includes("✗") && root.contains(document.activeElement)) {
      news.scrollIntoView({ block: "nearest" }); // on a small screen it may lie below the edge
    }
    remark.textContent = view.remark;
    showName();
  }

  const stopRouting = routeKeys(root, stage, onKey);
  model.on("change:view", show);
  show();
  return () => {
    model.off("change:view", show);
    stopRouting();
  };
}

export default { render };
