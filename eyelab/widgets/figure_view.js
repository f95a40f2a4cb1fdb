// The browser's half of `FigureView` in figure_view.py.

function render({ model, el }) {
  const figure = el.appendChild(document.createElement("figure"));
  const picture = figure.appendChild(document.createElement("img"));
  const caption = figure.appendChild(document.createElement("figcaption"));
  figure.style.cssText = "margin: 4px 0; max-width: 840px; color: var(--jp-content-font-color1)";
  picture.style.cssText = "max-width: 100%";
  caption.ariaLive = "polite"; // a screen reader says each new description

  function showPicture() {
    const jpeg = model.get("jpeg");
    URL.revokeObjectURL(picture.src);
    picture.style.display = jpeg?.byteLength ? "block" : "none";
    if (jpeg?.byteLength) picture.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
  }

  function showDescription() {
    caption.textContent = picture.alt = model.get("description");
  }

  model.on("change:jpeg", showPicture);
  model.on("change:description", showDescription);
  showPicture();
  showDescription();
  return () => URL.revokeObjectURL(picture.src);
}

export default { render };
