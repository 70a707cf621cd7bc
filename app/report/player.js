// Plays an animation's source and result on one clock. Each frame holds, for each of the two, the
// area that differs from the frame before.
function setUpPlayer(player) {
  const frames = every("#frames p");
  const firstIndex = Number(frames[0].dataset.index);
  const scores = player.dataset.scores.split(" ").filter(Boolean).map(Number);
  const contexts = [".before", ".after"].map((layer) => document.querySelector(`${layer} canvas`)?.getContext("2d"));
  const chart = document.querySelector("#scores");
  const playButton = document.querySelector("#play");
  let drawnIndex = -1;
  let targetIndex = 0;
  let timer = null;
  let drawing = Promise.resolve();

  async function loadPatch({ dataset }) {
    if (!dataset.src) return null;
    const image = Object.assign(new Image(), { src: dataset.src });
    await image.decode();
    return { image, x: Number(dataset.x), y: Number(dataset.y) };
  }

  function placeLine(selector, index) {
    for (const [name, value] of Object.entries({ x1: index + 0.5, x2: index + 0.5, y1: -1000, y2: 1000 }))
      chart.querySelector(selector).setAttribute(name, value);
  }

  async function drawTarget() {
    const index = targetIndex;
    if (index === drawnIndex) return;
    let start = index;
    while (start !== drawnIndex + 1 && !("key" in frames[start].dataset)) --start;
    const patches = await Promise.all(frames.slice(start, index + 1).flatMap((frame) => [...frame.children].map(loadPatch)));
    patches.forEach((patch, i) => {
      if (!patch) return;
      contexts[i % 2]?.clearRect(patch.x, patch.y, patch.image.width, patch.image.height);
      contexts[i % 2]?.drawImage(patch.image, patch.x, patch.y);
    });
    drawnIndex = index;
    const score = scores.length > 0 ? `, quality ${scores[firstIndex + index].toFixed(1)}` : "";
    document.querySelector("#position").value = `Frame ${firstIndex + index}, ${Number(frames[index].dataset.time).toFixed(2)} s${score}`;
    placeLine(".cursor", firstIndex + index);
  }

  function show(index) {
    targetIndex = index;
    drawing = drawing.then(drawTarget);
  }
  const getNeighbour = (offset) => (targetIndex + offset + frames.length) % frames.length;

  function playFrom(startTime) {
    const endTime = Math.max(startTime + 1000 * frames[targetIndex].dataset.seconds, performance.now());
    playButton.textContent = "Pause";
    timer = setTimeout(() => {
      show(getNeighbour(1));
      playFrom(endTime);
    }, endTime - performance.now());
  }
  function pauseAt(index) {
    clearTimeout(timer);
    timer = null;
    playButton.textContent = "Play";
    show(clamp(index, 0, frames.length - 1));
  }
  const toggle = () => (timer === null ? playFrom(performance.now()) : pauseAt(targetIndex));

  playButton.onclick = toggle;
  for (const button of every("[data-frames]")) button.onclick = () => pauseAt(getNeighbour(Number(button.dataset.frames)));
  document.querySelector("#worst").onclick = () => pauseAt(player.dataset.worst - firstIndex);
  onKeys(document.body, { k: toggle, ",": () => pauseAt(getNeighbour(-1)), ".": () => pauseAt(getNeighbour(1)) });

  if (scores.length > 0) {
    const [least, greatest] = [Math.min, Math.max].map((pick) => scores.reduce((a, b) => pick(a, b)));
    const margin = 1 + (greatest - least) / 10;
    chart.setAttribute("viewBox", `0 ${-greatest - margin} ${scores.length} ${greatest - least + 2 * margin}`);
    chart.querySelector("polyline").setAttribute("points", scores.map((score, i) => `${i},${-score} ${i + 1},${-score}`).join(" "));
    placeLine(".worst", Number(player.dataset.worst));
    document.querySelector("#range").textContent = `The chart gives each frame's quality, from ${least.toFixed(1)} to ${greatest.toFixed(1)}.`;
    const seek = (event) => {
      const box = chart.getBoundingClientRect();
      pauseAt(Math.floor(((event.clientX - box.left) / box.width) * scores.length) - firstIndex);
    };
    chart.addEventListener("click", seek);
    onDrag(chart, seek);
  } else {
    for (const element of every("#scores, #worst")) element.style.display = "none";
    document.querySelector("#range").parentNode.textContent = "The comma and the full stop step, and K pauses.";
  }
  show(0);
  if (matchMedia("(prefers-reduced-motion)").matches) pauseAt(0);
  else playFrom(performance.now());
}

every("#player").forEach(setUpPlayer);
