// The browser's half of `Camera` in camera.py. Text from the kernel only ever becomes textContent.

const LONGEST_SIDE = 640; // pixels
const PATIENCE = 30_000; // ms without an answer, after which the kernel counts as gone
const QUICK = 30; // ms; a function this quick is done before the camera's next frame
const AVERAGED = 30; // answers in the line of timings
const OFF = "The camera is off.";
const NO_KERNEL = "The camera is off, since the kernel has stopped. Rerun the notebook.";
const NO_CAMERA = "No camera was found. Plug one in, and click Start again.";
const CAUSES = {
  NotFoundError: NO_CAMERA,
  OverconstrainedError: NO_CAMERA,
  NotAllowedError:
    "Permission to use the camera was refused. Allow it in the browser's address bar and in " +
    "the system's privacy settings, and click Start again. VS Code allows no camera: " +
    "use JupyterLab.",
  NotReadableError: "The camera could not be opened. Close other programs that use it.",
};
const NOT_SECURE =
  "This page is not secure, so the browser gives it no camera. " +
  "Open it at an https:// address, or at http://localhost.";
const LAYOUT = `
  <button class="jupyter-button mod-primary start">Start camera</button>
  <button class="jupyter-button stop" hidden>Stop</button>
  <button class="jupyter-button snapshot" hidden>Snapshot</button>
  <span role="status"></span>
  <div class="live" hidden>
    <div class="pictures"><canvas class="frame" role="img"></canvas><div class="beside"></div></div>
    <div class="caption"></div>
    <div class="description" aria-live="polite"></div>
    <div class="timing"></div>
  </div>
  <pre role="alert" hidden></pre>`;

function copy(source, width, height, canvas) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true }); // kept off the GPU
  context.drawImage(source, 0, 0, width, height);
  return context;
}

/** Copies the video's newest frame into `canvas`, and returns it as a JPEG in base 64. */
function grab(video, canvas, quality) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  copy(video, Math.round(video.videoWidth * scale), Math.round(video.videoHeight * scale), canvas);
  // toBlob waits until the browser is idle, which can take longer than a frame.
  return canvas.toDataURL("image/jpeg", quality).split(",")[1];
}

function drawMarks(context, { boxes = [], points = [], hidden = [] }, colours) {
  context.lineWidth = 2;
  context.strokeStyle = colours.seen;
  for (const [x0, y0, x1, y1] of boxes) context.strokeRect(x0, y0, x1 - x0, y1 - y0);
  for (const [marks, colour, tips] of [
    [points, colours.seen, [[-7, 0], [7, 0], [0, 0], [0, -7], [0, 7]]], // a cross
    [hidden, colours.hidden, [[-7, 0], [0, -7], [7, 0], [0, 7], [-7, 0]]], // a diamond
  ]) {
    context.strokeStyle = colour;
    for (const [x, y] of marks) {
      context.beginPath();
      for (const [dx, dy] of tips) context.lineTo(x + 0.5 + dx, y + 0.5 + dy);
      context.stroke();
    }
  }
}

function describeTimings(answers) {
  const mean = (name) => answers.reduce((sum, each) => sum + each[name], 0) / answers.length;
  const seconds = (answers.at(-1).shownAt - answers[0].shownAt) / 1000;
  const rate = seconds > 0 ? `${((answers.length - 1) / seconds).toFixed(1)} answers a second, ` : "";
  const took = `The function takes ${mean("milliseconds").toFixed(1)} ms a frame`;
  return `${took}: ${rate}${mean("behind").toFixed(0)} ms behind the camera.`;
}

function render({ model, el }) {
  el.classList.add("eyelab-camera");
  el.innerHTML = LAYOUT;
  const part = (selector) => el.querySelector(selector);
  const say = (text) => (part("[role=status]").textContent = text);
  const kernelNow = () => model.widget_manager?.kernel; // undefined outside JupyterLab
  const kernel = kernelNow();
  let kernelIsGone = false;
  let run = null; // all that lasts from Start to Stop

  function show(on) {
    part(".start").hidden = on;
    part(".stop").hidden = !on;
    part(".live").hidden = part(".snapshot").hidden = true; // until there is a frame
  }

  async function start() {
    if (!window.isSecureContext) return say(NOT_SECURE);
    if (kernelIsGone) return say(NO_KERNEL);
    const mine = (run = { id: Math.random(), asked: [], answers: [], spare: [] });
    mine.watchdog = setInterval(watch, 250);
    show(true);
    part("[role=alert]").hidden = true;
    say("Waiting for the camera…");
    try {
      const wanted = { width: 640, height: 480, frameRate: 30, facingMode: "user" };
      mine.stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
      if (run !== mine) return release(mine); // stopped while the browser was asking
      mine.stream.getVideoTracks()[0].onended = () => stop("The camera was disconnected.");
      mine.video = document.createElement("video");
      Object.assign(mine.video, { muted: true, playsInline: true, srcObject: mine.stream });
      await mine.video.play();
      say("The camera is on.");
      awaitFrame(mine);
    } catch (error) {
      if (run === mine) stop(CAUSES[error.name] ?? `The camera could not start: ${error.message}`);
    }
  }

  function release({ stream, watchdog }) {
    clearInterval(watchdog);
    stream?.getTracks().forEach((track) => track.stop());
  }

  function stop(why) {
    if (!run) return;
    release(run);
    run = null;
    part(".frame").width = 0; // which erases it
    part(".beside").replaceChildren();
    show(false);
    say(why);
  }

  function loseKernel() {
    kernelIsGone = true;
    stop(NO_KERNEL);
  }

  function watch() {
    const waited = run.asked.length ? performance.now() - run.asked[0].at : 0;
    if (kernel && (kernelNow() !== kernel || kernel.isDisposed)) loseKernel();
    else if (!el.isConnected) stop(OFF);
    else if (waited > PATIENCE) stop("The camera is off, since the kernel did not answer.");
    else if (waited > 2000) part(".timing").textContent = "Waiting for the kernel…";
  }

  function awaitFrame(mine) {
    mine.video.requestVideoFrameCallback((now, { captureTime }) => {
      if (run !== mine) return;
      mine.newest = captureTime ?? now;
      ask();
      awaitFrame(mine);
    });
  }

  /**
   * Sends the newest frame, unless one is unanswered. A quick function may have two, since most of
   * the wait is then the network's, and the second frame finds the kernel free.
   */
  function ask() {
    if (!run.newest || run.asked.length >= (run.isQuick ? 2 : 1)) return;
    const frame = run.spare.pop() ?? document.createElement("canvas");
    run.asked.push({ frame, at: performance.now(), capturedAt: run.newest });
    run.newest = null;
    model.send({ kind: "frame", id: run.id, jpeg: grab(run.video, frame, 0.9) });
  }

  function receive(reply, buffers) {
    if (reply.kind === "snapshot") return say(reply.error ?? `Saved ${reply.saved}`);
    if (reply.id !== run?.id) return; // for another view of this widget, or an earlier run
    const { frame, capturedAt } = run.asked.shift();
    drawMarks(copy(frame, frame.width, frame.height, part(".frame")), reply, model.get("colours"));
    run.spare.push(frame);
    run.isQuick = reply.milliseconds < QUICK;
    const shownAt = performance.now();
    const behind = shownAt - capturedAt;
    ask();

    // Each change to the page costs a layout, and figures that change every frame cannot be read.
    if (part(".live").hidden) part(".live").hidden = part(".snapshot").hidden = false;
    const caption = part(".caption");
    if (caption.textContent !== (reply.text ?? "")) caption.textContent = reply.text ?? "";
    showBeside(run, buffers ?? []);
    if (reply.error) return showError(reply.error);
    run.answers.push({ milliseconds: reply.milliseconds, behind, shownAt });
    if (run.answers.length > AVERAGED) run.answers.shift();
    if (shownAt - (run.timedAt ?? -Infinity) < 250) return;
    run.timedAt = shownAt;
    part(".timing").textContent = describeTimings(run.answers);
    if (part(".frame").ariaLabel === reply.description) return;
    part(".frame").ariaLabel = part(".description").textContent = reply.description;
  }

  async function showBeside(mine, buffers) {
    const pictures = await Promise.all(buffers.map((bytes) => createImageBitmap(new Blob([bytes]))));
    const beside = part(".beside");
    while (beside.children.length > pictures.length) beside.lastChild.remove();
    for (const [number, picture] of pictures.entries()) {
      if (run === mine) {
        const canvas = beside.children[number] ?? beside.appendChild(document.createElement("canvas"));
        copy(picture, picture.width, picture.height, canvas);
      }
      picture.close();
    }
  }

  /** The first error stays until the next Start. Later frames may work, so the camera goes on. */
  function showError(text) {
    const alert = part("[role=alert]");
    if (alert.hidden) Object.assign(alert, { hidden: false, textContent: text });
  }

  function kernelChanged(_, status) {
    if (["dead", "restarting", "autorestarting", "terminating"].includes(status)) loseKernel();
  }

  part(".start").onclick = start;
  part(".stop").onclick = () => stop(OFF);
  part(".snapshot").onclick = () => {
    const jpeg = grab(run.video, document.createElement("canvas"), 0.95);
    model.send({ kind: "snapshot", id: run.id, jpeg });
  };
  model.on("msg:custom", receive);
  model.on("comm:close", loseKernel);
  kernel?.statusChanged?.connect(kernelChanged);
  say(OFF);

  return () => {
    stop(OFF);
    kernel?.statusChanged?.disconnect(kernelChanged);
  };
}

export default { render };
