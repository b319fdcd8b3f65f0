// Runs inside a report's page, uses it as a person would, and leaves what went wrong in an element for test.py.

const failures = [];
addEventListener("error", ({message}) => failures.push(`script error: ${message}`));
addEventListener("securitypolicyviolation", ({blockedURI}) => failures.push(`the page asked for ${blockedURI}`));

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const firstTable = (selector) => [...find("#tables table").querySelectorAll(selector)];
const column = (index) => firstTable("tbody tr").map((row) => row.cells[index].firstChild?.textContent ?? "");
const pointCount = (chart) => findAll(`${chart} .trace .point`).length;

function expect(holds, what) {
  if (!holds) failures.push(what);
}

async function type(text) {
  find("#filter").value = text;
  find("#filter").dispatchEvent(new Event("input"));
  await new Promise((resolve) => setTimeout(resolve, 500));
}

function sortBy(title) {
  firstTable("th button").find((button) => button.textContent === title).click();
}

function brightness(node, property) {
  return getComputedStyle(node)[property].match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + Number(part), 0) / 765;
}

function checkEveryPage(dark) {
  expect(find("#verdict").getBoundingClientRect().bottom < 200, "the page opens on the verdict");
  expect(performance.getEntriesByType("resource").length === 0, "nothing is fetched");
  expect(document.documentElement.scrollWidth <= innerWidth, "the page is no wider than the window");
  for (const isDark of [dark, !dark]) {
    expect(brightness(document.body, "backgroundColor") < 0.5 === isDark, `the page is ${isDark ? "dark" : "light"}`);
    expect(brightness(find("#samples .xtick text, .trend .xtick text"), "fill") > 0.55 === isDark, "the charts follow the theme");
    find("#theme").click();
  }
}

const checksOf = {
  async run() {
    expect(pointCount("#samples") > 3, "samples are drawn");
    expect(find("#samples .legend").textContent.includes("set aside"), "samples that were set aside are marked");
    expect(pointCount("#sweeps") === 3, "the sweep is a curve of three points");
    expect(pointCount("#roofline") >= 3 && find("#roofline .js-line"), "the roofline has cases and a roof");
    expect(findAll("#speedups .errorbar").length === 1, "the speed-up has an interval");
    expect(pointCount("#laps") === 12, "each lap has a speed and a clock");
    expect(find("#answer h2").textContent === "The whole work" && !find("#plain"), "the total is there, and no table twice");

    await type("MATMUL");
    expect(column(0).length === 3 && find("#speedups").hidden, "the filter reaches the table and the charts");
    sortBy("case");
    sortBy("case");
    expect(column(0).join() === "matmul_m_128,matmul_m_64,matmul_m_32", "names sort by their numbers");
    await type("network");
    firstTable("tbody tr")[0].click();
    expect(find("#detail h2").textContent === "network", "a click picks a case");
    expect(findAll("#profile .bars .point").length >= 2, "the profile has a bar for each node");
  },

  async names() {
    const name = `<img src=x onerror="document.title='run'"><\/script><b>bold</b>`;
    expect(column(0)[0] === name && find("#detail h2").textContent === name, "a name is shown as written");
    expect(find("#speedups .ytick text").textContent.startsWith("<img src"), "a chart shows a name as written");
    expect(!find("body img, body b, body a[href]") && document.title !== "run", "a name makes no element");
  },

  async history() {
    const step = find("#charts .change").textContent;
    expect(findAll(".trend").length === 12 && pointCount("#charts .card:first-child") === 10, "each run is a point");
    expect(find("#charts h2").textContent === "case_13" && findAll(".shapelayer path").length === 1, "the step is marked");
    expect(step.includes(`at 5555555555 "<img src=x`) && step.includes("driver: old -> new"), "with commit and cause");
    Plotly.Fx.hover(find(".trend"), [{curveNumber: 0, pointNumber: 5}]);
    expect(find(".hovertext").textContent.includes("<b>bold</b>"), "a point shows its subject as written");
    expect(!find("body img, body b, body a[href]") && document.title !== "run", "a subject makes no element");
    find("#more-charts").click();
    expect(findAll(".trend .main-svg:first-child").length === 14, "every case has a chart");
    firstTable("tbody tr")[3].click();
    expect(find("#charts h2").textContent === "case_2", "a picked case comes first");
    await type("driver");
    expect(column(0).length === 1 && findAll(".trend").length === 1, "the filter finds a cause");
  },

  async large() {
    expect(column(0).length === 100, "only a part of 10,000 cases is listed");
    expect(findAll("*").length < 10000, `${findAll("*").length} elements are too many`);
    expect(column(0)[0] === "case_7777" && column(1)[0] === "slower", "the worst case is first");
    sortBy("speed-up");
    sortBy("speed-up");
    expect(column(0)[0] === "case_4242", "sorting reaches cases that were not drawn");
    find("#tables .more").click();
    expect(column(0).length > 100, "more rows come on request");
    findAll("#chips button").find((chip) => chip.textContent === "1 faster").click();
    expect(column(0).join() === "case_4242" && pointCount("#speedups") === 1, "a verdict filters");
  },
};

addEventListener("load", async () => {
  const [page, theme] = location.hash.slice(1).split(",");
  try {
    checkEveryPage(theme === "dark");
    await checksOf[page]();
  } catch (error) {
    failures.push(error.stack);
  }
  const outcome = Object.assign(document.createElement("output"), {textContent: JSON.stringify(failures)});
  document.documentElement.replaceChildren(outcome);
});
