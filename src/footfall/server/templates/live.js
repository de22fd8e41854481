"use strict";
// Whatever came from a log or a visitor is put on the page as text, never as markup.
const BEAT = 1000;
const FEW = "fewer than 5";
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const linked = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
let token = linked.get("token") ?? sessionStorage.getItem("token");
let analysis = null;
let trial = null;

async function ask(path, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  return fetch(path, { headers, signal: AbortSignal.timeout(15000), ...sent });
}

// Children are kept and updated, so that their changes can be animated.
function fill(parent, rows, make, update) {
  while (parent.children.length > rows.length) parent.lastChild.remove();
  rows.forEach((row, at) => update(parent.children[at] ?? parent.appendChild(make()), row));
}

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children.map((child) => element(child)));
  return made;
}

function drawn(name) {
  return document.createElementNS("http://www.w3.org/2000/svg", name);
}

function bars(id, rows, whenEmpty, most = Math.max(...rows.map((row) => row.value))) {
  byId(id).dataset.empty = whenEmpty;
  fill(byId(id), rows, () => element("div", "span", "b", "i", "small"), (bar, row) => {
    const [label, value, length, note] = bar.children;
    bar.className = "bar";
    label.textContent = label.title = row.label;
    value.textContent = row.text ?? number(row.value);
    length.style.width = `${most > 0 ? (100 * Math.max(row.value, 0)) / most : 0}%`;
    note.textContent = row.note ?? "";
  });
}

const counted = (row) => ({ label: row.name, value: row.visitors });

// The venue's own time, as written, whatever zone the screen is in.
function clockOf(time) {
  if (typeof time === "string") return time.slice(11, 16);
  const minutes = Math.floor(Math.abs(time) / 60);
  return `${time < 0 ? "−" : ""}${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
}

function dayOf(time) {
  if (typeof time !== "string") return "from the start";
  const style = { weekday: "short", day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
  return new Date(time.slice(0, 10)).toLocaleDateString("en-GB", style);
}

function showState(text, style) {
  Object.assign(byId("state"), { textContent: text, className: style });
}

function showPlan(svg, places, most) {
  const [left, top, zoom] = svg.dataset.view.split(" ").map(Number);
  const floor = svg.dataset.floor;
  const here = places.filter((it) => it.x !== null && (!floor || !it.floor || it.floor.split(";").includes(floor)));
  const counts = new Map(here.map((it) => [it.id, it.visitors]));
  for (const path of svg.querySelectorAll(".place[data-place]")) {
    const visitors = counts.get(path.dataset.place);
    path.classList.toggle("busy", Boolean(visitors));
    path.style.setProperty("--heat", `${visitors ? 100 * (visitors / most) ** 0.7 : 0}%`);
  }
  const hasCategories = here.some((it) => it.category); // if so, one with none is a passage
  const marks = [];
  for (const place of here) {
    const mark = { ...place, x: left + place.x * zoom, y: top - place.y * zoom, radius: 13 + 6 * Math.sqrt(place.visitors / most) };
    const room = (other) => Math.hypot(other.x - mark.x, other.y - mark.y) / (other.radius + mark.radius);
    mark.isMajor = marks.every((other) => !other.isMajor || room(other) > 1.9);
    if (marks.every((other) => room(other) > 1)) marks.push(mark);
  }
  // Counts come first, then the names of their places, and landmarks where there is room.
  const taken = marks.map((mark) => ({ ...mark, across: mark.radius, down: mark.radius }));
  const fits = (x, y, text) => {
    const box = { x, y, across: 4.1 * text.length, down: 7 };
    const meets = (it) => Math.abs(it.x - x) < it.across + box.across && Math.abs(it.y - y) < it.down + box.down;
    return x > box.across && x + box.across < svg.viewBox.baseVal.width && !taken.some(meets) && taken.push(box);
  };
  const make = () => {
    const group = drawn("g");
    group.append(drawn("circle"), drawn("text"), drawn("text"), drawn("title"));
    group.children[2].classList.add("name");
    return group;
  };
  fill(svg.querySelector(".counts"), marks, make, (group, mark) => {
    const [circle, text, name, tip] = group.children;
    group.setAttribute("transform", `translate(${mark.x} ${mark.y})`);
    group.classList.toggle("major", mark.isMajor);
    circle.setAttribute("r", mark.radius);
    text.textContent = mark.visitors;
    tip.textContent = mark.name;
    const short = mark.name.length > 24 ? `${mark.name.slice(0, 23)}…` : mark.name;
    const side = (mark.category || !hasCategories) && [1, -1].find((it) => fits(mark.x, mark.y + it * (mark.radius + 9), short));
    name.textContent = side ? short : "";
    name.setAttribute("y", (side || 1) * (mark.radius + 9));
  });
  for (const name of svg.querySelectorAll(".landmark")) {
    name.style.opacity = fits(+name.getAttribute("x"), +name.getAttribute("y"), name.textContent) ? 1 : 0;
  }
}

function showArrivals({ arrivals, arrival_minutes: minutes }) {
  const most = Math.max(1, ...arrivals.map((step) => step.visitors));
  fill(byId("arrivals"), arrivals, () => element("div", "i"), (column, step) => {
    column.title = `From ${clockOf(step.start)}: ${step.visitors ?? FEW}`;
    column.firstChild.className = step.visitors === null ? "few" : "";
    column.firstChild.dataset.count = step.visitors === null ? "<5" : step.visitors || "";
    column.firstChild.style.height = `${(100 * step.visitors) / most}%`;
  });
  byId("arrival-step").textContent = `each ${minutes} minutes`;
  byId("arrivals-from").textContent = clockOf(arrivals[0].start);
}

function showSearches({ visitors, categories, queries, lacking }) {
  const quiet = visitors === 0 ? "No searches." : "Nothing that five visitors searched for.";
  bars("searches", categories.slice(0, 12).map(counted), queries.length ? "" : quiet);
  fill(byId("queries"), queries.slice(0, 8), () => element("span"), (chip, query) => {
    chip.textContent = `“${query.name}” ${number(query.visitors)}`;
  });
  const topics = lacking.slice(0, 3).map((topic) => topic.name);
  byId("lacking").textContent = topics.length ? `Not on offer: ${topics.join("; ")}.` : "";
}

function show(now) {
  const plans = document.querySelectorAll("svg[data-view]");
  showState(now.replay ? "Replay" : "Live", now.replay ? "replay" : "live");
  byId("clock").textContent = clockOf(now.time);
  byId("day").textContent = dayOf(now.time);
  byId("inside").textContent = now.visitors === null ? FEW : number(now.visitors);
  byId("inside").className = now.visitors === null ? "few" : "";
  const floors = now.floors.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  byId("floors").textContent = floors.map((it) => `Floor ${it.name}: ${number(it.visitors)}`).join(" · ");
  // Where no place has five visitors, a category may.
  const busiest = (now.places.length ? now.places : now.categories).slice(0, 12);
  const quiet = now.visitors === 0 ? "Nobody is here. Send events, or try footfall replay." : "No place has five visitors.";
  bars("places", busiest.map(counted), quiet);
  byId("hidden").textContent = now.hidden_share && now.places.length
    ? `About ${percent(now.hidden_share)} are between places, or where no figure is shown.` : "";
  for (const svg of plans) showPlan(svg, now.places, now.places[0]?.visitors);
  showArrivals(now);
  showSearches(now.searches);
}

async function tryVisitor() {
  const asked = trial;
  const path = `v1/visitors/${encodeURIComponent(asked.visitor)}`;
  const item = (text) => (it) => ({ label: it.name ?? it.id, value: it.score, text: text(it.score), note: it.reason });
  const intent = (it) => it.probability === null ? []
    : [{ label: it.category ?? "Means to buy", value: it.probability, text: percent(it.probability), note: it.reason }];
  const panels = {
    next: [ask(`${path}/next?top=5&explain=true`), (it) => it.items.map(item(percent))],
    rank: [ask("v1/rank", { ...asked, top: 5 }), (it) => it.items.map(item(percent))],
    recommendations: [ask(`${path}/recommendations?top=5`), (it) => it.items.map(item(() => ""))],
    intent: [ask(`${path}/intent`), intent, 1],
  };
  await Promise.all(Object.entries(panels).map(async ([id, [request, rowsOf, most]]) => {
    const answer = await request.then((response) => response.json()).catch(() => ({ error: "No answer." }));
    if (asked === trial) bars(id, answer.error ? [] : rowsOf(answer), answer.error ?? answer.reason ?? "Nothing to suggest.", most);
  }));
  byId("tried").hidden = false;
}

function startTrial(event) {
  event?.preventDefault();
  const { visitor, context } = byId("try").elements;
  const pairs = context.value.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
  trial = { visitor: visitor.value, context: Object.fromEntries(pairs.filter((pair) => pair.length === 2)) };
  tryVisitor();
}

async function watch(beat) {
  try {
    const response = await ask("v1/occupancy");
    if (response.status === 401) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const now = await response.json();
    if ((analysis ??= now.analysis) !== now.analysis) return location.reload();
    show(now);
    if (trial && beat % 3 === 2) await tryVisitor();
  } catch {
    showState("Reconnecting", "lost");
  }
  setTimeout(watch, BEAT, beat + 1);
}

function start() {
  byId("try").addEventListener("submit", startTrial);
  if (linked.has("visitor")) {
    byId("try").elements.visitor.value = linked.get("visitor");
    startTrial();
  }
  watch(0);
}

// A browser cannot put a token on its first request, so the page is fetched again with one.
async function unlock() {
  const response = token && (await ask(".").catch(() => null));
  if (response?.ok) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.title = page.title;
    document.body.replaceChildren(...page.body.children);
    sessionStorage.setItem("token", token);
    return start();
  }
  byId("unlock").hidden = false;
  const why = response?.status === 403 ? "That token lacks the scope watch." : "That token was not accepted.";
  byId("refused").textContent = token ? why : "";
}

history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());
if (byId("unlock")) {
  byId("unlock").addEventListener("submit", (event) => {
    event.preventDefault();
    token = event.target.elements.token.value.trim();
    unlock();
  });
  unlock();
} else {
  start();
}
