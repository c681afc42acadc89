const WIDTH = 400, HEIGHT = 300, LEFT = 62, BOTTOM = 44, PAD = 10;
const PLAY_MILLISECONDS = 15000;
const EXACT = "var(--exact)";

function add(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function extent(values, margin) {
  const finite = values.filter(Number.isFinite);
  const low = Math.min(...finite), high = Math.max(...finite);
  const extra = margin * (high - low) || (high === low ? Math.abs(high) || 1 : 0);
  return [low - extra, high + extra];
}

function ticks([low, high]) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step), count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

function number(value) {
  return Math.abs(value) >= 1e6 ? String(Number(value.toPrecision(6)).toExponential()) : String(value);
}

function shorten(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

// A pair of axes. Returns functions that draw in data coordinates, clipped to the frame.
function chart(parent, xRange, yRange, xLabel, yLabel, xTicks = ticks(xRange).map((at) => [at, number(at)])) {
  const svg = add(parent, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${yLabel} against ${xLabel}` });
  const width = WIDTH - LEFT - 2 * PAD, height = HEIGHT - BOTTOM - PAD;
  const x = (value) => ((value - xRange[0]) / (xRange[1] - xRange[0])) * width;
  const y = (value) => ((yRange[1] - value) / (yRange[1] - yRange[0])) * height;
  const middle = { "text-anchor": "middle" };
  for (const [at, text] of xTicks) add(svg, "text", { x: LEFT + x(at), y: PAD + height + 16, ...middle }, text);
  for (const at of ticks(yRange)) add(svg, "text", { x: LEFT - 5, y: PAD + y(at) + 4, "text-anchor": "end" }, number(at));
  add(svg, "text", { x: LEFT + width / 2, y: HEIGHT - 8, ...middle }, shorten(xLabel, 40));
  add(svg, "text", { transform: `translate(12 ${PAD + height / 2}) rotate(-90)`, ...middle }, shorten(yLabel, 30));
  const frame = { x: LEFT, y: PAD, width, height };
  add(svg, "rect", { ...frame, fill: "none", stroke: "#999" });
  const area = add(svg, "svg", frame);
  return {
    line: (xs, ys, look) => add(area, "polyline", { points: xs.map((value, i) => `${x(value)},${y(ys[i])}`).join(" "), fill: "none", ...look }),
    dot: (atX, atY, look) => add(area, "circle", { cx: x(atX), cy: y(atY), ...look }),
    text: (atX, atY, text, look) => add(area, "text", { x: x(atX), y: y(atY), ...look }, text),
  };
}

function drawData(parent, view, step) {
  const { line_x: x, points, levels, dates } = view.axis;
  const range = levels.length ? [-0.5, levels.length - 0.5] : extent(x, 0.02);
  const day = (at) => [at, new Date(at * 864e5).toISOString().slice(0, 10)];
  const named = levels.map((level, at) => [at, shorten(level, 10)]).filter(([at]) => at % Math.ceil(levels.length / 5) === 0);
  const marks = levels.length ? named : dates ? ticks(range).filter((_, i) => i % 2 === 0).map(day) : undefined;
  // A vague prior's lines can all miss the data, so the view reaches out to the nearest few.
  const [low, high] = extent(points.y, 0);
  const misses = (step.lines ?? []).map((line) => Math.max(0, Math.min(...line) - high, low - Math.max(...line)));
  const reach = misses.sort((a, b) => a - b)[2] ?? 0;
  const plot = chart(parent, range, extent([low - reach, high + reach], 0.35), view.xLabel, view.yLabel, marks);
  for (const line of step.lines ?? []) plot.line(x, line, { stroke: EXACT, opacity: 0.35 });
  if (step.curve) plot.line(x, step.curve, { stroke: EXACT, "stroke-width": 2.5 });
  const crowded = points.n.length > 200;
  points.n.forEach((n, i) => {
    if (points.x[i] === null) return;
    if (n <= step.n) plot.dot(points.x[i], points.y[i], { r: crowded ? 1.3 : 2.8, fill: "#222", opacity: crowded ? 0.4 : 1 });
    if (n === step.n) plot.dot(points.x[i], points.y[i], { r: 6, fill: "none", stroke: "var(--alert)", "stroke-width": 2 });
  });
}

function drawJoint(parent, view, step, previous) {
  const [low, high] = step.window;
  const plot = chart(parent, [low[0], high[0]], [low[1], high[1]], ...view.titles);
  const angles = Array.from({ length: 73 }, (_, i) => (i * Math.PI) / 36);
  const ellipse = ({ estimate, root }, radius) =>
    root.map(([a, b], axis) => angles.map((angle) => estimate[axis] + radius * (a * Math.cos(angle) + b * Math.sin(angle))));
  if (previous?.root) plot.line(...ellipse(previous, 2), { stroke: "#777", "stroke-dasharray": "4 3" });
  for (const radius of [3, 2, 1]) plot.line(...ellipse(step, radius), { fill: EXACT, "fill-opacity": 0.2 });
  if (!view.truth.includes(null)) {
    plot.text(...view.truth, "+", { fill: "var(--truth)", "font-size": 24, "text-anchor": "middle", "dominant-baseline": "central" });
  }
}

function drawPaths(parent, view, index) {
  const all = view.steps.flatMap((step) => step.estimate ?? []);
  const last = view.steps.length - 1;
  const marks = ticks([0, last]).filter(Number.isInteger).map((at) => [at, view.steps[at].n.toLocaleString("en")]);
  const plot = chart(parent, [0, last], extent(all, 0.08), "Rows seen", "Posterior mean", marks);
  const seen = view.steps.slice(0, index + 1).flatMap((step, at) => (step.estimate ? [[at, step.estimate]] : []));
  view.names.forEach((name, term) => {
    const line = plot.line(seen.map(([at]) => at), seen.map(([, estimate]) => estimate[term]), { stroke: EXACT, "stroke-width": 1.5 });
    add(line, "title", {}, name);
    plot.dot(index, view.steps[index].estimate[term], { r: 3, fill: EXACT });
  });
}

// One coefficient: the posterior before this step, times the new rows' likelihood, gives the next.
function drawUpdate(parent, view, { x, prior, likelihood, posterior }) {
  const plot = chart(parent, [x[0], x.at(-1)], [0, 1.3], view.titles[0], "Height, relative to its peak");
  const curves = [
    [prior, "Prior", { stroke: "#666", "stroke-dasharray": "5 3" }],
    [likelihood, "× likelihood", { stroke: "var(--alert)", "stroke-dasharray": "2 2" }],
    [posterior, prior ? "→ posterior" : "", { stroke: EXACT, "stroke-width": 2.5 }],
  ];
  curves.forEach(([heights, name, look], i) => {
    if (!heights) return;
    plot.line(x, heights, { "stroke-width": 1.5, ...look });
    plot.text(x[0] + (x.at(-1) - x[0]) * [0.08, 0.3, 0.65][i], 1.17, name, { fill: look.stroke, "font-weight": 600 });
  });
}

function drawStep(figure, view, index) {
  const step = view.steps[index], panes = figure.querySelector(".panes");
  const seen = step.n ? `After ${step.n.toLocaleString("en")} row${step.n > 1 ? "s" : ""}` : "The prior";
  figure.querySelector("output").textContent = step.estimate ? seen : `${seen}: still improper, so there is no posterior to draw`;
  figure.querySelector("input").setAttribute("aria-valuetext", seen);
  figure.querySelectorAll("tbody tr").forEach((row, term) => {
    [row.cells[1].textContent, row.cells[2].textContent] = step.cells[term] ?? ["–", "–"];
  });
  panes.replaceChildren();
  drawData(panes, view, step);
  if (step.update) drawUpdate(panes, view, step.update);
  else if (step.root) drawJoint(panes, view, step, view.steps[index - 1]);
  else if (step.estimate) drawPaths(panes, view, index);
  else add(panes, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` }); // keeps the page from jumping
}

for (const figure of document.querySelectorAll(".slider")) {
  const view = JSON.parse(figure.querySelector("script").textContent), last = view.steps.length - 1;
  const [slider, back, play, next] = ["input", ".back", ".play", ".next"].map((part) => figure.querySelector(part));
  let timer = null;
  const show = (index) => {
    slider.value = index; // the slider keeps it within its range
    drawStep(figure, view, slider.valueAsNumber);
    fit(figure.querySelector("table"));
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  const move = (by) => {
    pause();
    show(slider.valueAsNumber + by);
  };
  play.addEventListener("click", () => {
    if (timer) return pause();
    if (slider.valueAsNumber === last) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === last) pause();
    }, Math.min(800, Math.max(100, PLAY_MILLISECONDS / last)));
  });
  back.addEventListener("click", () => move(-1));
  next.addEventListener("click", () => move(1));
  slider.addEventListener("input", () => move(0));
  // After Back, a browser may put the handle where it was, and tells nobody.
  addEventListener("pageshow", () => setTimeout(() => move(0)));
  show(last);
}
