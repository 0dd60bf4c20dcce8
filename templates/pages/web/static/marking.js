// The marking page. It shows one unit and holds the next, so that saving never keeps the marker waiting.
// What a unit looks like, and what its form means, is the server's business.
"use strict";

const byId = (id) => document.getElementById(id);
const settings = byId("marking").dataset, form = byId("form"), controls = byId("controls");
const pageId = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
const trail = [], undos = [];
let current = null, upcoming = null, shownBeside = "";
let pending = Promise.resolve(), isMoving = false, isUnsaved = false, wasUsed = false;

const handleOf = (unit) => unit.handles[0];

function withBasics(fields) {
  const body = new URLSearchParams(fields);
  const basics = { csrf_token: settings.csrf, question: settings.question, only: settings.only, page: pageId };
  for (const [name, value] of Object.entries(basics)) body.set(name, value);
  return body;
}

// Tries until the server says yes or no. A refusal has an `error` and a `message`.
async function ask(action, fields) {
  const options = { method: "POST", body: withBasics(fields), headers: { Accept: "application/json" } };
  for (let pause = 200; ; pause = Math.min(pause * 1.5, 3000)) {
    let why = settings.offline;
    try {
      const response = await fetch(action, options), reply = await response.json();
      if (response.status < 500 && response.status !== 429) {
        byId("trouble").hidden = true;
        if (reply.progress) showProgress(reply.progress);
        return reply;
      }
      why = reply.message;
    } catch {
      // The connection or the server is down for now.
    }
    tellTrouble(why);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function tellTrouble(text) {
  Object.assign(byId("trouble"), { textContent: text, hidden: false });
}

function showProgress({ done, total, text }) {
  Object.assign(byId("done"), { max: total || 1, value: done });
  byId("left").textContent = text;
  byId("others").hidden = done === total || settings.only === "all";
}

function show(unit) {
  current = unit;
  byId("work").hidden = !unit;
  byId("beside").hidden = !unit?.beside;
  byId("end").hidden = Boolean(unit);
  byId("save").disabled = byId("skip").disabled = !unit;
  controls.innerHTML = unit?.controls ?? "";
  byId("work").dataset.handle = unit ? handleOf(unit) : "";
  showButtons();
  if (!unit) return void controls.dispatchEvent(new Event("shown"));
  byId("work").innerHTML = unit.work;
  // The model answer keeps its scrolling and its folds for as long as it is the same.
  if (unit.beside !== shownBeside) byId("beside").innerHTML = shownBeside = unit.beside;
  for (const part of [byId("work"), form, document.scrollingElement]) part.scrollTop = 0;
  focusFirst();
  controls.dispatchEvent(new Event("shown"));
}

// A unit that is answered by typing names the field to start in.
function focusFirst() {
  (controls.querySelector("[data-first]") ?? byId("work")).focus({ preventScroll: true });
}

function showButtons() {
  byId("back").disabled = !trail.length;
  byId("undo").disabled = !undos.length && !isUnsaved;
}

async function deal(fields) {
  const reply = await ask("next", fields);
  if (reply.error || reply.warning) tellTrouble(reply.message ?? reply.warning);
  byId("yours").hidden = !reply.can_take_back;
  if (reply.can_take_back) byId("others").hidden = true;
  return reply.unit ?? null;
}

async function fetchUpcoming() {
  const warning = !byId("trouble").hidden && byId("trouble").textContent;
  upcoming = current && (await deal({ after: handleOf(current), keep: handleOf(current) }));
  if (warning) tellTrouble(warning);
}

// One move at a time, each after the last one's save has been settled.
async function move(step) {
  if (isMoving) return;
  const from = current;
  isMoving = true;
  await pending;
  // If that save was refused, its unit is back on the screen, and this move was meant for another.
  const isMeant = current === from && !byId("refusal").open;
  if (isMeant) await step();
  isMoving = false;
}

async function open(handle, afterShowing) {
  show((await deal({ at: handle })) ?? (await deal({ after: handle })));
  if (current && handleOf(current) === handle) afterShowing?.();
  pending = fetchUpcoming();
}

// What has been typed and ticked. A box is known by its `data-line`, if its value may change.
const nameOf = (field) => `${field.name} ${field.dataset.line ?? (field.type === "radio" ? field.value : "")}`;
const visibleFields = () => [...controls.querySelectorAll("input:not([type=hidden]), textarea, select")];
const typed = () => new Map(visibleFields().map((field) => [nameOf(field), [field.value, field.checked]]));

function retype(fields) {
  for (const field of visibleFields().filter((each) => fields.has(nameOf(each)))) {
    const [value, checked] = fields.get(nameOf(field));
    if (["checkbox", "radio"].includes(field.type)) field.checked = checked;
    else field.value = value;
  }
  controls.dispatchEvent(new Event("shown"));
}

// No key that the marker was about to press for another unit can close this.
function refuse(...parts) {
  byId("why").replaceChildren(...parts.filter(Boolean).map((text) => Object.assign(document.createElement("p"), { textContent: text })));
  byId("editor").close();
  byId("refusal").showModal();
  byId("refusal").focus();
}

async function save(unit, fields, entered) {
  const reply = await ask("save", fields);
  isUnsaved = false;
  if (!reply.error) {
    if (reply.undo) undos.push({ token: reply.undo, handle: handleOf(unit) });
    byId("status").textContent = reply.undo ? settings.saved : "";
    showButtons();
    return true;
  }
  trail.pop();
  const isStale = reply.error.startsWith("stale_") && reply.error !== "stale_form";
  const isSame = reply.error !== "stale_answer";
  show(isStale ? await deal({ at: handleOf(unit) }) : unit);
  const theirs = isStale && byId("standing")?.textContent.trim();
  if (isSame) retype(entered);
  refuse(reply.message, theirs, isStale && isSame && settings.mine);
  upcoming = null;
  return false;
}

function advance(fields) {
  const entered = typed();
  return move(async () => {
    const leaving = current, next = upcoming;
    trail.push(handleOf(leaving));
    isUnsaved = Boolean(fields);
    byId("status").textContent = "";
    if (next) show(next);
    const saving = fields ? save(leaving, fields, entered) : Promise.resolve(true);
    if (!next && (await saving)) show(await deal({ after: handleOf(leaving) }));
    pending = saving.then((isSaved) => isSaved && fetchUpcoming());
  });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (current) advance([...new FormData(form, event.submitter)]);
});
byId("work").addEventListener("click", ({ target }) => target.matches("img") && target.classList.toggle("enlarged"));
byId("skip").addEventListener("click", () => advance(null));
byId("take-back").addEventListener("click", () => move(() => start({ take_back: 1 })));
byId("back").addEventListener("click", () => move(() => open(trail.pop())));
byId("undo").addEventListener("click", () => move(async () => {
  if (!undos.length) return;
  const { token, handle } = undos.pop(), reply = await ask("undo", { token });
  if (trail.at(-1) === handle) trail.pop();
  await open(handle);
  if (reply.error) refuse(reply.message);
  else byId("status").textContent = settings.undone;
}));

const takesText = (element) => element.matches("textarea, select, input:not([type=checkbox], [type=radio])");

addEventListener("keydown", (event) => {
  wasUsed = true;
  if (event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const target = event.target, isCommand = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Enter") {
    // A button or link that was reached with Tab keeps its Enter. One that was clicked does not.
    if (event.shiftKey || (target.matches("button, a, summary") && target !== lastClicked)) return;
    event.preventDefault();
    if (!event.repeat && current) form.requestSubmit();
  } else if (key === "Escape" && takesText(target)) {
    byId("work").focus({ preventScroll: true });
  } else if (takesText(target) && !("first" in target.dataset && !target.value && (isCommand || !/^\w$/.test(key)))) {
    // While that first field is empty, the keys that start no answer still press their buttons.
    return;
  } else if (!isCommand || key === "z") {
    const control = [...form.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (!control) return;
    event.preventDefault();
    if (event.repeat) return;
    if (!takesText(control)) {
      control.click();
      return (control.closest("details") ?? control).scrollIntoView({ block: "nearest" });
    }
    control.focus();
    if (control.matches("input")) control.select();
    else control.selectionStart = control.value.length;
  }
});
let lastClicked = null;
addEventListener("pointerdown", (event) => {
  wasUsed = true;
  lastClicked = event.target.closest("button, summary");
});
byId("refusal").addEventListener("close", focusFirst);

addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
addEventListener("pagehide", () => navigator.sendBeacon("hold", withBasics({})));
// A page that was left open and unused lets its units go to other markers, whose pages then find them.
setInterval(() => {
  if (!current && settings.only !== "all" && !document.hidden) return move(start);
  if (wasUsed && !isMoving) pending = pending.then(hold);
  wasUsed = false;
}, 20_000);

async function hold() {
  const { warning } = await ask("hold", [current, upcoming].filter(Boolean).map((unit) => ["keep", handleOf(unit)]));
  if (warning) tellTrouble(warning);
}

async function start(fields = {}) {
  show(await deal(fields));
  pending = fetchUpcoming();
}
addEventListener("DOMContentLoaded", () => move(settings.at ? () => open(settings.at) : start));
