// The browser's half of pad.py. Each action goes to Python as a message, so none overtakes another.
const SIDE = 240;
const PIECE = 4_000_000;  // bytes of an upload in one message. Jupyter's server refuses over 10 MB.
const PAGE = `
  <div style="width: ${SIDE + 2}px">
    <canvas width="${SIDE}" height="${SIDE}" role="img" style="cursor: crosshair; touch-action: none"></canvas>
    <img width="${SIDE}" height="${SIDE}" style="object-fit: contain">
    <div class="caption" style="overflow-wrap: anywhere"></div>
  </div>
  <div style="display: grid; grid-template-columns: repeat(6, 48px); gap: 4px; align-content: start">
    <input type="text" aria-label="A name for it" placeholder="A name for it">
    <button value="teach">Teach</button>
    <button value="ask">What is it?</button> <button value="upload">Upload</button>
    <button value="undo">Undo</button> <button value="clear">Clear</button>
    <button value="sleep">Sleep</button> <button value="forget">Forget this name</button>
    <label style="grid-column: span 6"><input type="checkbox"> Remove the hippocampus</label>
    <span class="samples" style="grid-column: span 6; margin-top: 8px">Or have one drawn for you:</span>
  </div>
  <input type="file" multiple hidden>`;

function render({ model, el }) {
  const look = "display: flex; flex-wrap: wrap; gap: 12px; color: var(--jp-content-font-color1)";
  el.innerHTML = `<div style="${look}">${PAGE}</div>`;
  const [canvas, preview, caption, samples, name, removed, chooser] = [
    "canvas", "img", ".caption", ".samples", "[type=text]", "[type=checkbox]", "[type=file]",
  ].map((selector) => el.querySelector(selector));
  for (const sample of model.get("samples")) {
    const button = Object.assign(document.createElement("button"), { value: "sample" });
    button.textContent = sample;
    button.ariaLabel = `Draw a ${sample.toLowerCase()}`;
    samples.parentNode.append(button);
  }
  for (const square of [canvas, preview]) square.style.cssText += "background: white; border: 1px solid #888";
  name.style.cssText = "grid-column: span 3; min-width: 0; color: inherit; background: var(--jp-layout-color1); border: 1px solid #888; padding: 0 6px";

  // ---- Actions
  let busy = false;  // teaching or uploading, so the next picture has not been seen yet
  const act = (action, ...values) => model.send({ action, values });
  const actions = {
    teach() {
      if (!busy) act("teach", name.value);
      busy = true;
    },
    forget: () => act("forget", name.value),
    upload: () => chooser.click(),
    sample: (button) => act("sample", button.textContent),
  };
  for (const button of el.querySelectorAll("button")) {
    button.className = "jupyter-button";
    button.style.cssText = `width: auto; grid-column: span ${button.value === "sample" ? 2 : 3}`;
    button.onclick = (event) => {
      if (event.detail > 1 && button.value !== "undo") return;  // a double click
      actions[button.value] ? actions[button.value](button) : act(button.value);
    };
  }
  name.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) actions.teach();
  };
  removed.onchange = () => act("remove_hippocampus", removed.checked);
  chooser.onchange = async () => {
    busy = true;
    for (const file of chooser.files) {
      const size = file.size <= model.get("most_bytes") ? file.size : 0;
      for (let start = 0; start < size; start += PIECE) {
        const piece = await file.slice(start, start + PIECE).arrayBuffer().catch(() => null);
        if (piece) model.send({ action: "piece", values: [start] }, undefined, [piece]);
      }
      act("file", file.name, file.size);
    }
    chooser.value = "";  // so that one file can be sent twice
    act("uploaded");
  };
  model.on("msg:custom", ({ action, values, worked }) => {
    if (action === "teach" || action === "uploaded") busy = false;
    // A name is used up, or the next drawing would join its class.
    if (worked && ["teach", "forget"].includes(action) && name.value === values[0]) name.value = "";
  });

  // ---- Drawing
  const pen = Object.assign(canvas.getContext("2d"), {
    lineWidth: SIDE * model.get("pen"), lineCap: "round", lineJoin: "round",
  });
  let stroke = null, pointer = null, sent = [];  // `sent` have not yet come back from Python
  function draw() {
    const strokes = [...model.get("strokes"), ...sent];
    canvas.ariaLabel = `A square to draw in. Strokes so far: ${strokes.length}.`;
    pen.clearRect(0, 0, SIDE, SIDE);
    for (const points of [...strokes, stroke ?? []]) {
      pen.beginPath();
      for (const [x, y] of [...points.slice(0, 1), ...points]) pen.lineTo(SIDE * x, SIDE * y);
      pen.stroke();
    }
  }
  function move(event) {
    if (!stroke || event.pointerId !== pointer) return;
    stroke.push([event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight]);
    draw();
  }
  canvas.onpointerdown = (event) => {
    if (stroke || event.button !== 0) return;  // a second finger, or the right button
    pointer = event.pointerId;
    canvas.setPointerCapture(pointer);
    stroke = [];
    move(event);
  };
  canvas.onpointermove = move;
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!stroke || event.pointerId !== pointer) return;
    act("draw", stroke);
    sent.push(stroke);
    stroke = null;
  };
  model.on("msg:custom", ({ action }) => {
    if (action === "draw") sent.shift();
    draw();
  });

  // ---- What Python says is on the pad
  function show() {
    const uploaded = model.get("preview").byteLength > 0;
    canvas.style.display = uploaded ? "none" : "block";
    preview.style.display = uploaded ? "block" : "none";
    URL.revokeObjectURL(preview.src);
    if (uploaded) preview.src = URL.createObjectURL(new Blob([model.get("preview")], { type: "image/jpeg" }));
    caption.textContent = model.get("caption");
    preview.alt = `The upload ${model.get("caption")}`;
    removed.checked = model.get("removed");
    draw();
  }
  model.on("change:strokes change:preview change:caption change:removed", show);
  show();
}

export default { render };
