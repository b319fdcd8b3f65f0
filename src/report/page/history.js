// The page of `tbench history`: a table for each kind of machine, and a chart for each case.

const TRENDS_AT_ONCE = 12;

/** `runs` are {title, tick, time}. A trend's `points` are [run, value, level, counts]. */
function drawTrend(place, trend, runs) {
  const {unit, factor} = scaleFor(trend.points.at(-1)[2], trend.unit);
  const x = trend.points.map((_, i) => i);
  const runAt = (i) => runs[trend.points[i][0]];
  const describe = ([run, value, , counts]) => [
    valueText(value, trend.unit) + (counts ? "" : ", disturbed and set aside"), runs[run].title, runs[run].time,
  ];
  const symbol = trend.points.map(([, , , counts]) => (counts ? "circle" : "circle-open"));
  const values = trend.points.map(([, value]) => value * factor);
  const traces = [{
    mode: "markers",
    x,
    y: values,
    hovertext: trend.points.map((point) => describe(point).map(chartText).join("<br>")),
    hoverinfo: "text",
    marker: {color: seriesColour(0), size: x.length > 200 ? 3 : 6, opacity: 0.7, symbol},
  }, {
    mode: "lines",
    x,
    y: trend.points.map(([, , level]) => level * factor),
    hoverinfo: "skip",
    line: {color: colour("text"), width: 1.5, shape: "hvh"},
  }];
  const shapes = trend.changes.map(({first, last, tone}) => {
    const tall = {yref: "paper", y0: 0, y1: 1, x0: first - 0.5, x1: last - 0.5, layer: "below"};
    const color = colour(tone === "plain" ? "faint" : tone);
    return first === last ? {...tall, type: "line", line: {color, width: 2, dash: "dot"}}
                          : {...tall, type: "rect", fillcolor: color, opacity: 0.12, line: {width: 0}};
  });
  const tickvals = x.filter((i) => i % Math.ceil(x.length / 5) === 0);
  const xaxis = axis("", {tickvals, ticktext: tickvals.map((i) => chartText(shortened(runAt(i).tick, 14)))});
  const yaxis = Math.max(...values) > 3 * Math.min(...values) ? logAxis(unit, values) : axis(unit);
  plot(place, traces, {height: 240, showlegend: false, xaxis, yaxis, shapes});
}

function trendCard(trend) {
  const change = ({line, causes, tone}) => element("div", {class: "change"},
    element("span", {class: tone}, line), causes.map((cause) => element("small", {class: "faint"}, cause)));
  return card(trend.name, element("span", {class: "faint"}, trend.machine), element("div", {class: "trend"}),
    trend.changes.map(change));
}

/** Returns what draws the charts again. */
function startHistory({runs, trends}, sections) {
  let [words, picked, most] = [[], null, TRENDS_AT_ONCE];
  const rows = sections.flatMap((section) => section.rows);
  rows.forEach((row, number) => {
    row.cases = [number];
    row.text = [row.cells[0][0], trends[number].id, ...row.details].join(" ").toLowerCase();
    trends[number].name = row.cells[0][0];
  });
  const place = document.getElementById("charts");
  const more = element("button", {type: "button", class: "more", id: "more-charts"}, "More charts");
  const isWanted = (row) => words.every((word) => row.text.includes(word));

  const redraw = () => {
    const wanted = [...new Set([picked, ...rows])].filter((row) => row && isWanted(row));
    const drawable = wanted.map((row) => trends[row.cases[0]]).filter(({points}) => points.length > 0);
    const shown = drawable.slice(0, most);
    place.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
    place.replaceChildren(...shown.map(trendCard));
    place.querySelectorAll(".trend").forEach((chart, i) => drawTrend(chart, shown[i], runs));
    more.hidden = drawable.length <= most;
  };
  const views = sections.map((section) => new TableView(section, (row) => {
    picked = row;
    views.forEach((view) => view.mark(row));
    redraw();
    place.scrollIntoView({behavior: "smooth"});
  }));
  more.addEventListener("click", () => {
    most += TRENDS_AT_ONCE;
    redraw();
  });
  watchFilterBox((typed) => {
    words = typed;
    views.forEach((view) => view.keepRows(isWanted));
    redraw();
  });
  document.getElementById("filter").placeholder = "Filter by name, id, commit or cause";
  document.querySelector(".toolbar > span").textContent = "Pick a row to see its chart first";
  document.querySelector("footer").textContent = "Written by tbench.";
  document.getElementById("tables").append(...views.map((view) => view.asCard()));
  place.after(more);
  redraw();
  return redraw;
}

