// Puts the page together from the data that data.cpp wrote, and keeps its parts in step with the filter and the theme.

const data = JSON.parse(document.getElementById("data").textContent);
const runs = data.runs.map((run, index) => ({...run, index, name: data.runs.length > 1 ? run.label : ""}));
const cases = runs.flatMap((run) => run.cases.map((one) => Object.assign(one, {run})));
cases.forEach((one, number) => Object.assign(one, {number}));

const sectionsOn = (...topics) => topics.flatMap((wanted) => data.sections.filter(({topic}) => topic === wanted));
const tables = sectionsOn("comparison", "cases", "versus", "laps").map((section) => new TableView(section, pickRow));
const mainTable = tables[0];

const state = {words: [], outcome: null, visible: new Set(), row: null};

// The case that was picked

function pickRow(row, scroll = true) {
  state.row = row;
  tables.forEach((table) => table.mark(row));
  drawDetail();
  if (scroll) document.getElementById("detail").scrollIntoView({behavior: "smooth", block: "nearest"});
}

function pickCase(number) {
  pickRow(mainTable.section.rows.find((row) => row.cases.includes(number)) ?? {cases: [number]});
}

function briefElement(series) {
  const columns = [
    ["of", ({label}) => label],
    ["status", ({one}) => pill(one.status)],
    ["average", ({one}) => valueText(one.average, one.unit)],
    ["repeats", ({one}) => shortened(one.values.map((value) => valueText(value, one.unit)).join(", "), 60)],
    ["mean of all samples", ({one}) => valueText(one.plainAverage, one.unit)],
    ...["p50", "p90", "p99"].map((title, i) => [title, ({one}) => one.latency[i] && valueText(one.latency[i], "us")]),
    ["set aside", ({one}) => one.setAside !== null && `${Math.round(100 * one.setAside)}%`],
    ["threads", ({one}) => one.threads && String(one.threads)],
    ["kernel", ({one}) => one.kernel],
  ].filter(([, content]) => series.some(content));
  const head = element("tr", {}, columns.map(([title]) => element("th", {}, title)));
  const line = (each) => element("tr", {}, columns.map(([, content]) => element("td", {}, content(each))));
  return element("div", {class: "brief"}, element("table", {}, head, series.map(line)));
}

function placementElement(section) {
  const view = new TableView(section);
  return element("details", {}, element("summary", {}, "Placement of the nodes"), view.scroller, view.more);
}

function drawDetail() {
  const picked = state.row.cases.map((number) => cases[number]);
  const oneRun = picked.every((one) => one.run === picked[0].run);
  const series = picked.map((one) => ({one, label: oneRun && picked.length > 1 ? one.name : one.run.name}));
  const last = picked.at(-1);
  const [samples, profile] = [element("div", {id: "samples"}), element("div", {id: "profile"})];
  const place = document.getElementById("detail");
  place.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  place.hidden = false;
  place.replaceChildren(element("div", {},
    element("div", {class: "heading"}, element("h2", {}, last.name), element("code", {class: "faint"}, last.id)),
    briefElement(series), samples, profile,
    last.placement && placementElement(last.placement), last.command && element("pre", {}, last.command)));
  const measured = series.filter(({one}) => one.values.length > 0);
  if (measured.length > 0) drawSamples(samples, measured);
  if (picked.some((one) => one.profile.length > 1)) drawProfile(profile, series);
}

// Charts of all cases that the filter leaves

/** `draw` returns what to say beside the title, or null if there is nothing to draw. */
function chartCard(id, title, controls, draw) {
  const [place, hint] = [element("div"), element("span", {class: "faint"})];
  const node = card(title, [hint, element("span", {}, controls)], place);
  node.id = id;
  document.getElementById("charts").append(node);
  const redraw = () => {
    node.hidden = false;
    const said = draw(place);
    node.hidden = said === null;
    hint.textContent = said;
  };
  controls.forEach((control) => control.addEventListener("change", redraw));
  return redraw;
}

function choice(label, options) {
  const select = element("select", {"aria-label": label}, options.map((text) => element("option", {}, text)));
  select.hidden = options.length < 2;
  return select;
}

const partText = (shown, all, noun) => (shown < all ? `${shown} of ${all} ${noun}; filter to see others` : "");

function speedupsChart() {
  const all = data.speedups.map(([number, ratio, low, high, tone]) => {
    const {name, run} = cases[number];
    return {number, ratio, low, high, tone, label: runs.length > 2 ? `${name} (${run.label})` : name};
  });
  return chartCard("speedups", "Speed-ups", [], (place) => {
    const entries = all.filter(({number}) => state.visible.has(number));
    if (entries.length === 0) return null;
    return partText(drawSpeedups(place, entries, data.threshold, pickCase), entries.length, "cases");
  });
}

function lapsChart() {
  return chartCard("laps", "Speed and clock over time", [], (place) => {
    const all = runs.at(-1).cases.filter((one) => one.laps.length > 1 && state.visible.has(one.number));
    return all.length === 0 ? null : partText(drawLaps(place, all, pickCase), all.length, "cases");
  });
}

/** What a sweep's curves show for a case, as [value, title]. */
function sweepMeasure(first, wantsRate) {
  if (wantsRate && first.flopRate > 4 * first.byteRate) return [(one) => one.flopRate / 1e9, "GFLOP/s"];
  if (wantsRate && first.byteRate) return [(one) => one.byteRate / 1e9, "GB/s"];
  const {unit, factor} = scaleFor(first.average, first.unit);
  return [(one) => one.average * factor, unit];
}

function sweepsChart() {
  const titleOf = ({subject, axis}) => `${subject} by ${axis}`;
  const longest = ({curves}) => curves.reduce((most, {points}) => Math.max(most, points.length), 0);
  const all = runs.flatMap((run) => run.sweeps.map((sweep) => ({...sweep, run})));
  const titles = [...new Set([...all].sort((a, b) => longest(b) - longest(a)).map(titleOf))];
  const [which, measure] = [choice("Sweep", titles), choice("Measure", ["rate", "average"])];
  return chartCard("sweeps", "Sweeps", [which, measure], (place) => {
    const isVisible = ({points}) => points.some(([, number]) => state.visible.has(number));
    const visible = all.map((sweep) => ({...sweep, curves: sweep.curves.filter(isVisible)}));
    const offered = new Set(visible.filter(({curves}) => curves.length > 0).map(titleOf));
    if (offered.size === 0) return null;
    [...which.options].forEach((option, i) => Object.assign(option, {disabled: !offered.has(titles[i])}));
    if (!offered.has(titles[which.selectedIndex])) which.selectedIndex = titles.findIndex((t) => offered.has(t));

    const chosen = visible.filter((sweep) => titleOf(sweep) === titles[which.selectedIndex]);
    const found = chosen.flatMap(({curves, run}) => curves.map((curve) => ({...curve, run})));
    const [valueOf, yTitle] = sweepMeasure(cases[found[0].points.at(-1)[1]], measure.value === "rate");
    const point = ([x, number]) => ({x, number, y: valueOf(cases[number]), name: cases[number].name});
    const curves = found.map((curve) => ({...curve, points: curve.points.map(point)}));
    const shown = drawSweep(place, curves, `${chosen[0].subject}: ${chosen[0].axis}`, yTitle, pickCase);
    return partText(shown, new Set(curves.map(({label}) => label)).size, "curves");
  });
}

function rooflineChart() {
  const peaks = [runs.at(-1).machine.peaks].flat().filter((peak) => peak?.gflops > 0 && peak.gbps > 0);
  return chartCard("roofline", "Roofline", [], (place) => {
    const fits = (one) => one.flopRate > 0 && one.byteRate > 0 && state.visible.has(one.number);
    const series = runs.map((run) => ({label: run.name, cases: run.cases.filter(fits)}));
    const all = series.flatMap((each) => each.cases);
    if (all.length === 0) return null;
    const threads = all.reduce((most, one) => Math.max(most, one.threads ?? 1), 1);
    const peak = all.some((one) => one.onCpu) && (peaks.find((each) => each.threads >= threads) ?? peaks.at(-1));
    const part = partText(drawRoofline(place, series, peak, pickCase), all.length, "cases");
    return part || (peak ? `under the measured f32 peaks of the ${runs.length > 1 ? "last run's " : ""}CPU` : "");
  });
}

// The filter

function rowText(row) {
  const ids = row.cases.map((number) => `${cases[number].id} ${cases[number].kernel}`);
  row.text ??= [...row.cells.map(([text]) => text), ...row.details, ...ids].join(" ").toLowerCase();
  return row.text;
}

/** The status or verdict of a row of the first table; with many runs, the verdict in each. */
function outcomesOf(row) {
  if (mainTable.outcomeColumn >= 0) return [row.cells[mainTable.outcomeColumn]];
  return row.cells.slice(2).filter(([text]) => text).map(([text, tone]) => [text.split(" ").at(-1), tone]);
}

function applyFilter() {
  const hasWords = (row) => state.words.every((word) => rowText(row).includes(word));
  mainTable.keepRows((row) => hasWords(row) && (!state.outcome || outcomesOf(row).some(([t]) => t === state.outcome)));
  state.visible = new Set(mainTable.rows.flatMap((row) => row.cases));
  tables.slice(1).forEach((table) => table.keepRows((row) => row.cases.some((number) => state.visible.has(number))));
  charts.forEach((redraw) => redraw());
}

function addChips() {
  const counts = new Map();
  for (const [text, tone = "plain"] of mainTable.section.rows.flatMap(outcomesOf)) {
    counts.set(text, {tone, count: (counts.get(text)?.count ?? 0) + 1});
  }
  const place = document.getElementById("chips");
  for (const [text, {tone, count}] of counts) {
    const click = ({currentTarget}) => {
      state.outcome = state.outcome === text ? null : text;
      for (const chip of place.children) chip.ariaPressed = chip === currentTarget && state.outcome !== null;
      applyFilter();
    };
    place.append(element("button", {type: "button", class: tone, "aria-pressed": false, click}, `${count} ${text}`));
  }
}

/** `apply` gets the words that were typed. */
function watchFilterBox(apply) {
  const typingPause = 150; // milliseconds
  let timer;
  document.getElementById("filter").addEventListener("input", ({target}) => {
    const words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
    clearTimeout(timer);
    timer = setTimeout(() => apply(words), typingPause);
  });
}

// The rest of the page

function machineElement({name, machine}) {
  const text = (value) => (typeof value === "object" ? Object.entries(value).map(entryText).join(", ") : String(value));
  const entryText = ([key, value]) => (/^\d+$/.test(key) ? text(value ?? "") : `${key} ${text(value ?? "")}`);
  const pairs = Object.entries(machine).filter(([key, value]) => value !== null && key !== "peaks");
  const fact = ([key, value]) => element("div", {}, element("dt", {}, key), element("dd", {}, text(value)));
  const summary = element("summary", {}, name ? `The machine of ${name}` : "The machine");
  return element("details", {class: "card"}, summary, element("dl", {class: "facts"}, pairs.map(fact)));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  document.getElementById("theme").textContent = dark ? "Light" : "Dark";
  charts.forEach((redraw) => redraw());
  if (state.row) drawDetail();
}

const charts = [];

function start() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(prefersDark.matches);
  prefersDark.addEventListener("change", ({matches}) => setTheme(matches));
  document.getElementById("theme").addEventListener("click", () => {
    setTheme(document.documentElement.dataset.theme !== "dark");
  });
  document.getElementById("plain").remove();

  const notes = sectionsOn("notes").flatMap((section) => section.notes);
  const differences = sectionsOn("differences").map((section) => new TableView(section).asCard());
  document.getElementById("reasons").append(...(notes.length > 0 ? [notesCard(notes)] : []), ...differences);
  document.getElementById("machines").append(...runs.map(machineElement));
  if (data.history) charts.push(startHistory(data.history, sectionsOn("history")));
  if (!mainTable) return;

  document.getElementById("tables").append(...tables.map((table) => table.asCard()));
  addChips();
  watchFilterBox((words) => {
    state.words = words;
    applyFilter();
  });
  charts.push(lapsChart(), speedupsChart(), sweepsChart(), rooflineChart());
  applyFilter();
  const rows = mainTable.section.rows;
  pickRow(rows.find((row) => outcomesOf(row).some(([, tone]) => tone === "bad")) ?? rows[0], false);
  // A card that had nothing to draw has left its room to the others.
  const drawn = document.querySelectorAll("#charts .card:not([hidden]) .js-plotly-plot");
  drawn.forEach((chart) => Plotly.Plots.resize(chart));
}

start();
