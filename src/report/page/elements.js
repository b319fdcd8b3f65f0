"use strict";
// Small helpers. Users' text reaches the page only as text nodes, and the charts only through `chartText`.

/** An element with attributes and children. A string child becomes a text node; a false one is left out. */
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

function card(title, hint, ...children) {
  const heading = element("div", {class: "heading"}, element("h2", {}, title), hint);
  return element("section", {class: "card"}, title && heading, ...children);
}

function pill([text, tone = "plain"]) {
  return element("span", {class: `pill ${tone}`}, text);
}

/** The chart library reads a few HTML tags in its labels. */
function chartText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function shortened(text, length) {
  const characters = [...text];
  if (characters.length <= length) return text;
  return `${characters.slice(0, length / 2).join("")}\u2026${characters.slice(-length / 2).join("")}`;
}

/** The unit in which values near `value` read best, and the factor that leads to it. */
function scaleFor(value, unit) {
  if (unit !== "us") return {unit, factor: 1};
  if (value >= 1e6) return {unit: "s", factor: 1e-6};
  if (value >= 1e3) return {unit: "ms", factor: 1e-3};
  return value >= 1 ? {unit, factor: 1} : {unit: "ns", factor: 1e3};
}

function valueText(value, unit) {
  if (value === null) return "";
  const scale = scaleFor(value, unit);
  return `${Number((value * scale.factor).toPrecision(4))} ${scale.unit}`;
}

