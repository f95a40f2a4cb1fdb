// A page that is opened from a folder may not fetch other pages, as search summaries would.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

// An explorer's pictures are numbered through its settings, with the last control changing fastest.
function startExplorer(figure) {
  const readouts = JSON.parse(figure.dataset.readouts);
  const descriptions = JSON.parse(figure.dataset.descriptions);
  const controls = [...figure.querySelectorAll("input, select")];
  const picture = figure.querySelector("img");
  const address = (number) => new URL(`${number}.webp`, picture.src).href;
  const steps = (control) => control.options?.length ?? Number(control.max) + 1;

  function show() {
    const number = controls.reduce((sum, each) => sum * steps(each) + Number(each.value), 0);
    picture.src = address(number);
    const caption = figure.querySelector("[aria-live]");
    if (picture.alt !== descriptions[number]) caption.textContent = picture.alt = descriptions[number];
    controls.forEach((control, axis) => {
      if (control.type !== "range") return;
      control.nextElementSibling.textContent = readouts[number][axis];
      control.setAttribute("aria-valuetext", readouts[number][axis]);
    });
  }

  // Only a reader who reaches for the controls downloads the other pictures.
  let fetched;
  function fetchAll() {
    fetched ??= readouts.map((_, number) => Object.assign(new Image(), { src: address(number) }));
  }

  figure.addEventListener("input", show);
  figure.addEventListener("focusin", fetchAll);
  figure.addEventListener("pointerdown", fetchAll);
  addEventListener("pageshow", show); // the Back button restores the controls, but not the picture
}

// A figure opens over the page, wide enough to read even on a phone, where it then scrolls.
function makeEnlargeable(picture) {
  const button = make("button", { className: "enlarge", textContent: "Enlarge" });
  button.ariaLabel = "Enlarge the figure";
  picture.after(button);
  button.onclick = picture.onclick = () => {
    const dialog = make("dialog", { className: "enlarged", ariaLabel: "The figure, enlarged" });
    const close = make("button", { textContent: "Close" });
    const frame = make("div", { role: "group", ariaLabel: "The picture" });
    frame.append(make("img", { src: picture.src, alt: picture.alt }));
    dialog.append(close, frame);
    dialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    document.body.appendChild(dialog).showModal();
    markOverflow(frame);
  };
}

// What is wider than the page says so, and can be scrolled with the keyboard.
function markOverflow(box) {
  const hint = make("small", { className: "scroll-hint", textContent: "Scroll sideways for more →" });
  const update = () => {
    const isCut = box.scrollWidth > box.clientWidth + 1;
    if (isCut) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
    if (isCut && !box.matches("pre")) box.after(hint);
    else hint.remove();
  };
  new ResizeObserver(update).observe(box);
  document.fonts.ready.then(update);
}

// The theme opens its menus with labels of hidden checkboxes, which the keyboard cannot reach.
function makeKeyboardButton(label) {
  const checkbox = document.getElementById(label.htmlFor);
  const name = checkbox.ariaLabel ?? label.textContent.trim();
  const button = make("button", { className: label.className, ariaLabel: name, ariaExpanded: false });
  button.append(...label.childNodes);
  button.onclick = () => checkbox.click();
  checkbox.addEventListener("change", () => (button.ariaExpanded = checkbox.checked));
  label.replaceWith(button);
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !checkbox.checked) return;
    checkbox.click();
    button.focus();
  });
}

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

addEventListener("DOMContentLoaded", () => {
  const each = (selector, action) => document.querySelectorAll(selector).forEach(action);
  each("figure.explorer", startExplorer);
  each("article img:not(.card img)", makeEnlargeable);
  each("article :is(.formula.block, .table-wrapper, pre)", markOverflow);
  each(".sidebar-tree [role=heading]", (caption) => (caption.ariaLevel = 2)); // the theme gives none
  each("label:is(.nav-overlay-icon, .toc-overlay-icon)", makeKeyboardButton);
});
