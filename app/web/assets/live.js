// Keeps the page in step with the server. The address holds the choice, so it can be bookmarked.
"use strict";

const POLL_MS = 3000;
const main = document.querySelector("main");
const controls = document.getElementById("controls");
let shown = { query: null, text: null };
let request = new AbortController();
let timer;

function choose(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) value ? query.set(name, value) : query.delete(name);
  return `?${query}`;
}

function go(address) {
  history.pushState(null, "", address);
  main.classList.add("stale");
  refresh();
}

function setLink(state, text) {
  Object.assign(document.getElementById("link"), { className: `link ${state}`, textContent: text });
}

function setOptions(select, options, value) {
  // Replacing the options would close a list that is open.
  const listed = JSON.stringify(options);
  if (select.dataset.listed !== listed) select.replaceChildren(...options.map(([key, text]) => new Option(text, key)));
  select.dataset.listed = listed;
  select.value = value;
}

function showHeader(page) {
  document.title = `${page.title} · supersite`;
  document.getElementById("title").textContent = page.title;
  document.getElementById("subtitle").textContent = page.subtitle;
  setOptions(controls.place, page.places, page.place);
  setOptions(controls.range, page.ranges, page.range);
  if (document.activeElement !== controls.until) controls.until.value = page.until;
  document.getElementById("views").replaceChildren(...page.views.map(([view, textContent]) => {
    const tab = Object.assign(document.createElement("a"), { href: choose({ view }), textContent });
    if (view === page.view) tab.setAttribute("aria-current", "page");
    return tab;
  }));
  const current = document.querySelector("[aria-current]");
  if (current && location.search !== shown.query) current.parentElement.scrollLeft = current.offsetLeft - 80;
}

function showBody(page, sameChoice) {
  const plots = [...main.querySelectorAll(".plot")];
  const scrolls = [...main.querySelectorAll(".table")].map((table) => [table.scrollLeft, table.scrollTop]);
  main.innerHTML = page.body; // escaped by the server's template
  const frames = [...main.querySelectorAll(".plot")];
  if (sameChoice) main.querySelectorAll(".table").forEach((table, index) => table.scrollTo(...(scrolls[index] ?? [0, 0])));
  if (sameChoice && frames.length === plots.length) {
    // The old plots keep their zoom and hidden series.
    frames.forEach((frame, index) => {
      plots[index].style.height = frame.style.height;
      frame.replaceWith(plots[index]);
    });
  } else {
    plots.forEach(Plotly.purge);
  }
  drawFigures(main, page.figures);
}

async function showHealth(signal) {
  const { status, problems } = await (await fetch("api/health", { signal })).json();
  if (status === "ok") setLink("live", "live");
  else setLink(status === "degraded" ? "ailing" : "lost", `${status}: ${problems.join("; ")}`);
}

async function refresh() {
  clearTimeout(timer);
  request.abort();
  const { signal } = (request = new AbortController());
  const query = location.search;
  const started = performance.now();
  const patience = AbortSignal.any([signal, AbortSignal.timeout(60000)]);
  try {
    const response = await fetch(`api/view${query}`, { signal: patience });
    const text = await response.text();
    if (!response.ok) {
      setLink("lost", text.slice(0, 300));
    } else {
      if (text !== shown.text || query !== shown.query) {
        const page = JSON.parse(text);
        showHeader(page);
        showBody(page, query === shown.query);
        shown = { query, text };
      }
      await showHealth(patience);
    }
    main.classList.toggle("stale", !response.ok);
  } catch (error) {
    if (signal.aborted) return;
    setLink("lost", "no connection: these values may be old");
    main.classList.add("stale");
  }
  // A slow view is asked for less often, so that a page left open never loads the station.
  const pause = Math.min(Math.max(POLL_MS, 10 * (performance.now() - started)), 20000);
  if (!document.hidden) timer = setTimeout(refresh, pause);
}

controls.onchange = (event) => go(choose({ [event.target.name]: event.target.value }));
controls.onsubmit = (event) => event.preventDefault();
document.getElementById("views").onclick = (event) => {
  if (!event.target.href || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(event.target.href);
};
addEventListener("popstate", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
