// The browser's half of screen.py. Every text goes in as text, and never as HTML.
const PAGE = `
  <p role="status" style="margin: 4px 2px; min-height: 1.3em; font-weight: 600"></p>
  <button class="jupyter-button" style="width: auto; margin: 2px">Show the picture</button>
  <figure style="margin: 0" tabindex="-1">
    <img style="max-width: 100%; display: block">
    <figcaption aria-live="polite" style="max-width: 900px; margin: 4px 2px"></figcaption>
    <button class="jupyter-button" style="width: auto; margin: 2px" value="png">Save as PNG</button>
    <button class="jupyter-button" style="width: auto; margin: 2px" value="svg">Save as SVG</button>
  </figure>`;

function initialize({ model }) {
  let timer;
  function callBack() {
    const { number, seconds } = model.get("appointment");
    clearTimeout(timer);
    // A tab in the background slows its timers, so a run must not wait for one.
    if (seconds) timer = setTimeout(() => model.send({ number }), 1000 * seconds);
    else if (number) model.send({ number });
  }
  model.on("change:appointment", callBack);
  callBack();
  return () => clearTimeout(timer);
}

function render({ model, el }) {
  el.innerHTML = PAGE;
  el.style.color = "var(--jp-content-font-color1)";
  const [status, cover, figure] = el.children;
  const [image, caption, ...downloads] = figure.children;
  const view = Math.random();  // so that only the view that asked for a file saves it

  function showPicture() {
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(new Blob([model.get("png")], { type: "image/png" }));
  }
  function showWords() {
    cover.hidden = !model.get("covered");
    cover.style.display = cover.hidden ? "none" : "";
    figure.hidden = model.get("covered") || !model.get("png").byteLength;
    image.alt = model.get("description");
    for (const [line, name] of [[caption, "description"], [status, "message"]]) {
      if (line.textContent !== model.get(name)) line.textContent = model.get(name);
    }
  }
  cover.onclick = () => {
    model.set("covered", false);
    model.save_changes();
    figure.focus({ preventScroll: true });
  };
  for (const button of downloads) {
    button.onclick = () => model.send({ download: button.value, for: view });
  }
  model.on("msg:custom", (message, [contents]) => {
    if (message.for !== view) return;
    const href = URL.createObjectURL(new Blob([contents]));
    Object.assign(document.createElement("a"), { href, download: message.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  model.on("comm_live_update", () => {
    status.textContent = "The kernel was stopped or restarted. Run the cells again, up to this one.";
  });
  model.on("change:png", showPicture);
  model.on("change:png change:covered change:description change:message", showWords);
  showPicture();
  showWords();
  return watchThePanel(el);
}

// ipywidgets gives its sliders and play buttons no names, and lets JupyterLab take their keys.
function watchThePanel(el) {
  function nameControls(panel) {
    for (const slider of panel.querySelectorAll(".widget-slider")) {
      const handle = slider.querySelector("[role=slider]");
      const readout = slider.querySelector(".widget-readout");
      handle?.setAttribute("aria-label", slider.querySelector(".widget-label").textContent);
      handle?.setAttribute("aria-valuetext", readout.textContent);
      readout.contentEditable = "false";  // it would be a stop for Tab, where typing does nothing
    }
    panel.querySelectorAll(".widget-play button").forEach((button, index) => {
      button.title = button.ariaLabel = ["Play or pause", "Back to the start", "Repeat"][index];
    });
  }
  let changes;
  const attached = new ResizeObserver(() => {
    const panel = el.closest(".cscl-panel");
    if (!panel || changes) return;
    panel.addEventListener("keydown", (event) => {
      const isSave = (event.ctrlKey || event.metaKey) && event.key === "s";
      if (!isSave && event.key !== "Escape") event.stopPropagation();
    });
    changes = new MutationObserver(() => nameControls(panel));
    changes.observe(panel, { childList: true, subtree: true });
    nameControls(panel);
  });
  attached.observe(el);
  return () => [attached, changes].forEach((observer) => observer?.disconnect());
}

export default { initialize, render };
