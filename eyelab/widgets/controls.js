// The browser's half of controls.py. Text from the kernel only ever becomes textContent.

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function render({ model, el }) {
  // A stepper and a menu hold the index of an option. Only a slider has an orientation.
  const key = model.get("_options_labels") ? "index" : "value";
  const isMenu = !model.get("orientation");
  const name = make("span");
  const field = isMenu ? make("select") : make("input", { type: "range" });
  const readout = make("span", { className: "readout", hidden: isMenu, ariaHidden: "true" });
  field.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the arrow keys

  function showRange() {
    const options = model.get("_options_labels");
    name.textContent = model.get("description");
    if (isMenu) field.replaceChildren(...options.map((text, index) => new Option(text, index)));
    else if (options) field.max = options.length - 1;
    else for (const limit of ["min", "max", "step"]) field[limit] = model.get(limit);
    showValue();
  }

  function showValue() {
    const value = model.get(key);
    field.value = value;
    readout.textContent = model.get("_options_labels")?.[value] ?? Number(value.toPrecision(10));
    if (!isMenu) field.ariaValueText = readout.textContent;
  }

  field.oninput = () => {
    model.set(key, Number(field.value));
    model.save_changes();
  };
  model.on(`change:${key}`, showValue);
  for (const trait of ["description", "_options_labels", "min", "max", "step"]) {
    model.on(`change:${trait}`, showRange);
  }
  showRange();
  el.appendChild(make("label", { className: "eyelab-control" })).append(name, field, readout);
}

export default { render };
