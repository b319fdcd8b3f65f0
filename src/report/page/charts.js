// The charts. Each function draws into `place`, in the colours of the theme at that moment.

const MOST_SPEEDUPS = 40;
const MOST_CURVES = 8;
const MOST_NODES = 15;
const MOST_MARKERS = 100; // on one curve
const MOST_POINTS = 1500;

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function seriesColour(index) {
  const colours = colour("series").split(",");
  return colours[index % colours.length].trim();
}

function axis(title, more = {}) {
  const text = chartText(title);
  return {title: {text, standoff: 10}, gridcolor: colour("line"), zeroline: false, automargin: true, ...more};
}

/** Ticks at round numbers, fewer for each decade the more decades there are. */
function logAxis(title, values, more = {}) {
  const [first, last] = [Math.min(...values), Math.max(...values)].map(Math.log10);
  const steps = last - first > 2.5 ? [1] : last - first > 0.8 ? [1, 2, 5] : null;
  const decades = Array.from({length: Math.ceil(last - first) + 2}, (_, i) => 10 ** (Math.floor(first) + i));
  const ticks = steps && {tickmode: "array", tickvals: decades.flatMap((decade) => steps.map((step) => step * decade))};
  const labels = {minorloglabels: "complete", exponentformat: "SI", minexponent: 4};
  return axis(title, {type: "log", ...labels, ...ticks, ...more});
}

/** A point whose `customdata` is a case calls `pick` with it when clicked. */
function plot(place, traces, layout, pick) {
  const whole = {
    height: 340,
    margin: {l: 10, r: 10, t: 10, b: 10},
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: {family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("faint")},
    hoverlabel: {bgcolor: colour("card"), bordercolor: colour("line"), font: {color: colour("text")}},
    hovermode: "closest",
    legend: {orientation: "h", x: 0, y: 1.02, yanchor: "bottom"},
    ...layout,
  };
  place.style.height = `${whole.height}px`;
  Plotly.react(place, traces, whole, {responsive: true, displayModeBar: false});
  place.removeAllListeners("plotly_click");
  if (pick) place.on("plotly_click", ({points}) => points[0].customdata != null && pick(points[0].customdata));
}

/** `series` are {label, one}: one case in several runs, or the variants of a `versus`. */
function drawSamples(place, series) {
  const {unit, factor} = scaleFor(series[0].one.average ?? 1, series[0].one.unit);
  const timed = series.some(({one}) => one.samples.at.length > 0);
  const traces = series.flatMap(({label, one}, index) => {
    const {at, values, kept} = timed ? one.samples : {
      at: one.values.map((_, i) => i + 1), values: one.values, kept: one.values.map(() => 1),
    };
    const name = (what) => chartText(label ? `${label}: ${what}` : what);
    const color = seriesColour(index);
    const points = (wanted) => ({
      x: at.filter((_, i) => kept[i] === wanted),
      y: values.filter((_, i) => kept[i] === wanted).map((value) => value * factor),
      mode: "markers",
      hovertemplate: "%{y:.4~g}<extra></extra>",
    });
    const cross = {symbol: "x-thin", size: 6, opacity: 0.6, line: {color, width: 1.2}};
    const average = one.average === null ? [] : [one.average * factor, one.average * factor];
    return [
      {...points(1), name: name(timed ? "kept" : "repeats"), marker: {color, size: timed ? 6 : 9, opacity: 0.8}},
      {...points(0), name: name("set aside"), marker: cross},
      {x: [at[0], at.at(-1)], y: average, name: name("average"), mode: "lines", line: {color, width: 1, dash: "dash"}},
    ];
  });
  const xaxis = timed ? axis("seconds from the first sample") : axis("repeat", {dtick: 1});
  // One long stall would otherwise flatten all the rest.
  const ys = traces.flatMap(({y}) => y);
  const yaxis = Math.min(...ys) > 0 && Math.max(...ys) > 3 * Math.min(...ys) ? logAxis(unit, ys) : axis(unit);
  plot(place, traces.filter(({y}) => y.length > 0), {height: 280, showlegend: true, xaxis, yaxis});
}

/** A chart with a labelled line for each item, the first on top. */
function listLayout(labels, lineHeight) {
  const ticktext = labels.map((label) => chartText(shortened(label, 56)));
  const ticks = {tickvals: labels.map((_, i) => i), ticktext, ticklabelstandoff: 8};
  const yaxis = axis("", {...ticks, range: [labels.length - 0.4, -0.6], showgrid: false, fixedrange: true});
  return {height: 100 + lineHeight * labels.length, yaxis};
}

function drawProfile(place, series) {
  const slowest = series.flatMap(({one}) => one.profile).sort((a, b) => b[1] - a[1]);
  const nodes = [...new Set(slowest.map(([node]) => node))].slice(0, MOST_NODES);
  const {unit, factor} = scaleFor(slowest[0][1], "us");
  const traces = series.map(({label, one}, index) => {
    const entries = one.profile.filter(([node]) => nodes.includes(node));
    return {
      type: "bar",
      orientation: "h",
      name: chartText(label),
      y: entries.map(([node]) => nodes.indexOf(node)),
      x: entries.map(([, time]) => time * factor),
      hovertext: entries.map(([node, time, kernel]) => chartText(`${node}: ${valueText(time, "us")}, ${kernel}`)),
      hoverinfo: "text",
      marker: {color: seriesColour(index)},
    };
  });
  const layout = listLayout(nodes, 12 + 10 * series.length);
  plot(place, traces, {...layout, showlegend: series.length > 1, xaxis: axis(`time of the slowest nodes (${unit})`)});
}

/** `entries` are {number, label, ratio, low, high, tone}. Of too many, the slowest and the fastest are drawn. */
function drawSpeedups(place, entries, threshold, pick) {
  const sorted = [...entries].sort((a, b) => a.ratio - b.ratio);
  if (sorted.length > MOST_SPEEDUPS) sorted.splice(0.75 * MOST_SPEEDUPS, sorted.length - MOST_SPEEDUPS);
  const describe = (e) => `${e.label}: ${e.ratio.toFixed(3)}x (${e.low.toFixed(3)} to ${e.high.toFixed(3)})`;
  const traces = ["bad", "doubtful", "plain", "good"].map((tone) => {
    const own = sorted.filter((entry) => entry.tone === tone);
    const color = colour(tone === "plain" ? "faint" : tone);
    const [above, below] = [own.map((e) => e.high - e.ratio), own.map((e) => e.ratio - e.low)];
    return {
      mode: "markers",
      x: own.map((entry) => entry.ratio),
      y: own.map((entry) => sorted.indexOf(entry)),
      error_x: {array: above, arrayminus: below, color, thickness: 2, width: 0},
      marker: {color, size: 8},
      customdata: own.map((entry) => entry.number),
      hovertext: own.map((entry) => chartText(describe(entry))),
      hoverinfo: "text",
    };
  });
  const tall = {yref: "paper", y0: 0, y1: 1, layer: "below"};
  const shapes = [{...tall, type: "line", x0: 1, x1: 1, line: {color: colour("faint"), width: 1}}];
  const allowed = [1 / (1 + threshold), 1 + threshold];
  if (threshold) {
    const fill = {fillcolor: colour("faint"), opacity: 0.12, line: {width: 0}};
    shapes.push({...tall, ...fill, type: "rect", x0: allowed[0], x1: allowed[1]});
  }
  const ends = [...allowed, ...sorted.flatMap(({low, high}) => [low, high])];
  const title = threshold ? "speed-up with its interval; the band is the threshold" : "speed-up with its interval";
  const wide = Math.max(...ends) > 3 * Math.min(...ends);
  const xaxis = wide ? logAxis(title, ends, {ticksuffix: "x"}) : axis(title, {ticksuffix: "x"});
  plot(place, traces, {...listLayout(sorted.map(({label}) => label), 22), xaxis, shapes, showlegend: false}, pick);
  return sorted.length;
}

/** `curves` are {label, run, points: [{x, y, number, name}]}. A label has one colour, and a run one kind of line. */
function drawSweep(place, curves, xTitle, yTitle, pick) {
  const labels = [...new Set(curves.map(({label}) => label))].slice(0, MOST_CURVES);
  const shown = curves.filter(({label}) => labels.includes(label));
  const lastRun = Math.max(...shown.map(({run}) => run.index));
  const traces = shown.map(({label, run, points}) => ({
    mode: points.length > MOST_MARKERS ? "lines" : "lines+markers",
    name: chartText(shortened([label, run.name].filter(Boolean).join(", ") || "default", 48)),
    x: points.map(({x}) => x),
    y: points.map(({y}) => y),
    customdata: points.map(({number}) => number),
    hovertext: points.map(({name, y}) => chartText(`${name}: ${Number(y.toPrecision(4))} ${yTitle}`)),
    hoverinfo: "text",
    line: labels.length === 1 ? {color: seriesColour(run.index)} : {
      color: seriesColour(labels.indexOf(label)), dash: ["solid", "dot", "dash", "dashdot"][(lastRun - run.index) % 4],
    },
  }));
  const xs = [...new Set(traces.flatMap(({x}) => x))];
  const ticks = xs.length <= 10 ? {tickmode: "array", tickvals: xs} : {};
  const xaxis = Math.min(...xs) > 0 ? logAxis(xTitle, xs, ticks) : axis(xTitle, ticks);
  plot(place, traces, {xaxis, yaxis: axis(yTitle, {rangemode: "tozero"}), showlegend: traces.length > 1}, pick);
  return labels.length;
}

/** Each case's speed as a share of its first lap's, and below that its clock. A lap is [seconds, average, GHz]. */
function drawLaps(place, cases, pick) {
  const shown = cases.slice(0, MOST_CURVES);
  const traces = shown.flatMap(({name, number, laps, higherIsBetter}, index) => {
    const common = {
      mode: laps.length > MOST_MARKERS ? "lines" : "lines+markers",
      name: chartText(shortened(name, 48)),
      legendgroup: String(number),
      x: laps.map(([at]) => at / 60),
      customdata: laps.map(() => number),
      line: {color: seriesColour(index)},
    };
    const speeds = laps.map(([, average]) => 100 * (average / laps[0][1]) ** (higherIsBetter ? 1 : -1));
    return [{...common, y: speeds}, {...common, y: laps.map(([, , clock]) => clock), yaxis: "y2", showlegend: false}];
  });
  const yaxis = axis("speed", {domain: [0.36, 1], ticksuffix: "%", rangemode: "tozero"});
  const yaxis2 = axis("GHz", {domain: [0, 0.28]});
  plot(place, traces, {height: 420, xaxis: axis("minutes", {anchor: "y2"}), yaxis, yaxis2, showlegend: true}, pick);
  return shown.length;
}

/** The machine's f32 peaks: a solid line for main memory, and a dotted one for each cache. */
function roofTraces(peak, [least, most]) {
  const threads = peak.threads === 1 ? "1 thread" : `${Number(peak.threads)} threads`;
  const roof = (gbps, source, dash) => {
    const x = [least, Math.max(least, Math.min(most, peak.gflops / gbps)), most];
    return {
      mode: "lines",
      x,
      y: x.map((intensity) => Math.min(peak.gflops, intensity * gbps)),
      name: dash === "solid" ? `roof of ${threads}` : "from the caches",
      hovertext: `${threads}: ${Math.round(peak.gflops)} GFLOP/s, and ${Math.round(gbps)} GB/s from ${source}`,
      hoverinfo: "text",
      line: {color: colour("faint"), width: dash === "solid" ? 1.5 : 1, dash},
    };
  };
  const caches = (peak.caches ?? []).map(({gbps}, i) => ({...roof(gbps, "a cache", "dot"), showlegend: i === 0}));
  return [roof(peak.gbps, "main memory", "solid"), ...caches];
}

/** `series` are {label, cases}, all with both rates. */
function drawRoofline(place, series, peak, pick) {
  const flopRate = (one) => one.neededFlopRate ?? one.flopRate;
  const byteRate = (one) => one.neededByteRate ?? one.byteRate;
  const traces = series.map(({label, cases}, index) => {
    const step = Math.ceil(cases.length * series.length / MOST_POINTS);
    const shown = cases.filter((_, i) => i % step === 0);
    return {
      mode: "markers",
      name: chartText(label || "cases"),
      x: shown.map((one) => flopRate(one) / byteRate(one)),
      y: shown.map((one) => flopRate(one) / 1e9),
      customdata: shown.map((one) => one.number),
      hovertext: shown.map((one) => chartText(`${one.name}: ${valueText(flopRate(one) / 1e9, "GFLOP/s")}`)),
      hoverinfo: "text",
      marker: {color: seriesColour(index), size: shown.length > 200 ? 5 : 9, opacity: 0.8},
    };
  });
  const xs = traces.flatMap(({x}) => x);
  const span = [Math.min(1, ...xs) / 2, Math.max(32, ...xs) * 2];
  const all = [...(peak ? roofTraces(peak, span) : []), ...traces];
  const layout = {xaxis: logAxis("FLOPs for each byte", span), yaxis: logAxis("GFLOP/s", all.flatMap(({y}) => y))};
  plot(place, all, {...layout, showlegend: true}, pick);
  return xs.length;
}

