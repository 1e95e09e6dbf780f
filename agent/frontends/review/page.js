// Moves through the runs, and saves each answer as it is given.

import { element, transcript } from "./transcript.js";

const RUNS_FETCHED_AHEAD = 3;
const byId = (id) => document.getElementById(id);
const [main, noteBox] = [byId("main"), byId("note")];

let noun = "Run";
let runs = [];
let route = []; // the places in `runs` to go through: those asked about, or the disagreements
let step = 0; // along the route; one past its end is the summary
let showing = null; // the place on screen. None while one loads, so that no run is labelled unseen
let disagreements = [];
let isRaw = false;
let saving = Promise.resolve();
let unsaved = 0;
const undoable = [];
const draftNotes = new Map();
const transcripts = new Map();

async function call(path, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, options).catch(() => {
    throw new Error("evalsmith review has stopped. Run it again to go on.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function fetched(place) {
  if (!transcripts.has(place)) {
    transcripts.set(place, call(`runs/${place}`));
    transcripts.get(place).catch(() => transcripts.delete(place));
  }
  return transcripts.get(place);
}

function say(id, block) {
  byId(id).textContent = block?.text ?? "";
  byId(id).className = block?.tone ?? "";
}

function complain(error) {
  say("error", { text: error.message, tone: "problem" });
}

const askedPlaces = () => [...runs.keys()].filter((place) => runs[place].isAsked);

function showProgress() {
  const asked = runs.filter((run) => run.isAsked);
  const [passed, failed] = ["pass", "fail"].map((said) => asked.filter((run) => run.verdict === said).length);
  byId("tally").textContent = `${passed + failed} of ${asked.length} labelled: ${passed} pass, ${failed} fail`;
  Object.assign(byId("progress"), { max: asked.length || 1, value: passed + failed });
}

async function goTo(newStep) {
  step = Math.min(Math.max(newStep, 0), route.length);
  showing = null;
  if (step === route.length) return showSummary();
  const place = route[step];
  const passages = await fetched(place);
  if (route[step] !== place) return;
  const run = runs[place];
  main.replaceChildren(...transcript(passages, isRaw));
  main.scrollTop = 0;
  (main.querySelector("mark") ?? main.querySelector(".quoted"))?.scrollIntoView({ block: "center" });
  main.focus();
  const kind = route === disagreements ? "Disagreement" : noun;
  byId("place").textContent = `${kind} ${step + 1} of ${route.length}\n${run.id}`;
  byId("remark").textContent = run.remark;
  for (const said of ["pass", "fail"]) byId(said).setAttribute("aria-pressed", run.verdict === said);
  noteBox.value = draftNotes.get(place) ?? run.note;
  say("revealed", run.revealed);
  byId("asking").hidden = false;
  showing = place;
  route.slice(step + 1, step + 1 + RUNS_FETCHED_AHEAD).forEach(fetched);
}

async function showSummary() {
  await saving;
  const outcome = await call("outcome");
  if (step !== route.length) return;
  disagreements = outcome.disagreements;
  const keys = element("div", "keys");
  if (disagreements.length) keys.append(button("a", `Look again where you disagree (${disagreements.length})`));
  if (nextUnlabelled() >= 0) keys.append(button("c", "Continue with the unlabelled"));
  keys.append(button("q", "Quit"));
  const heading = element("h2", "", byId("tally").textContent);
  main.replaceChildren(element("section", "summary", heading, ...outcome.blocks.map(shownBlock), keys));
  byId("asking").hidden = true;
}

function button(key, text) {
  const made = element("button", "", element("kbd", "", key.toUpperCase()), ` ${text}`);
  made.dataset.key = key;
  return made;
}

function shownBlock(block) {
  if (block.type !== "table") return element("p", block.tone, block.text);
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const rows = block.rows.map((cells) => row("td", cells));
  return element("table", "", element("caption", "", block.title), row("th", block.columns), ...rows);
}

// Answers are sent in order while the page moves on. One that cannot be saved brings its run back.
function save(place, verdict, note) {
  const from = { route, step };
  unsaved += 1;
  saving = saving.then(async () => {
    try {
      runs[place] = await call(`runs/${place}`, { verdict, note });
      const told = runs[place].revealed ?? { text: verdict ? `Saved as ${verdict}.` : "Taken back.", tone: "quiet" };
      say("status", { text: `Run ${from.step + 1}: ${told.text}`, tone: told.tone });
      showProgress();
    } catch (error) {
      complain(new Error(`Not saved. ${error.message}`));
      route = from.route;
      goTo(from.step).catch(complain);
    }
    unsaved -= 1;
  });
}

function label(verdict) {
  if (showing === null) return;
  undoable.push({ route, step, before: runs[showing] });
  save(showing, verdict, noteBox.value);
  return goTo(step + 1);
}

function skip() {
  if (step === route.length) return;
  undoable.push({ route, step });
  return goTo(step + 1);
}

async function undo() {
  const last = undoable.pop();
  if (!last) return;
  ({ route, step } = last);
  showing = null;
  if (last.before) save(route[step], last.before.verdict, last.before.note);
  await saving;
  return goTo(last.step);
}

const nextUnlabelled = () => askedPlaces().findIndex((place) => !runs[place].verdict);

function resume() {
  route = askedPlaces();
  return goTo(nextUnlabelled() < 0 ? route.length : nextUnlabelled());
}

function lookAgain() {
  route = disagreements;
  say("status", null);
  return goTo(0);
}

function toggleFolds() {
  const folds = [...main.querySelectorAll("details")];
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

function toggleRaw() {
  isRaw = !isRaw;
  return goTo(step);
}

async function quit() {
  const unsavedNote = [...draftNotes].find(([place, note]) => note.trim() && !runs[place].verdict);
  if (unsavedNote) {
    route = askedPlaces();
    complain(new Error("A note is saved with its run's label. Press P or F, or clear the note."));
    return goTo(route.indexOf(unsavedNote[0]));
  }
  await saving;
  await call("finish", {});
  document.body.replaceChildren(element("p", "summary", "The review has ended. You can close this page."));
  removeEventListener("keydown", onKey);
}

const ALWAYS = {
  p: () => label("pass"),
  f: () => label("fail"),
  s: skip,
  u: undo,
  b: () => goTo(step - 1),
  n: () => noteBox.focus(),
  t: toggleFolds,
  r: toggleRaw,
  d: () => goTo(route.length),
};
const AT_SUMMARY = { ...ALWAYS, a: lookAgain, c: resume, q: quit };

function act(key) {
  const action = (step === route.length ? AT_SUMMARY : ALWAYS)[key];
  if (!action) return false;
  say("error", null);
  Promise.resolve(action()).catch(complain);
  return true;
}

function onKey(event) {
  if (event.target === noteBox) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    main.focus();
  } else if (!(event.ctrlKey || event.metaKey || event.altKey || event.repeat) && act(event.key.toLowerCase())) {
    event.preventDefault();
  }
}

noteBox.addEventListener("input", () => draftNotes.set(showing, noteBox.value));
noteBox.addEventListener("change", () => {
  if (runs[showing]?.verdict) save(showing, runs[showing].verdict, noteBox.value);
});
addEventListener("keydown", onKey);
addEventListener("click", (event) => act(event.target.closest("button")?.dataset.key));
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

async function start() {
  const queue = await call("queue");
  runs = queue.runs;
  byId("title").textContent = queue.title;
  byId("question").textContent = queue.question;
  noun = queue.noun;
  showProgress();
  await resume();
}

start().catch(complain);
