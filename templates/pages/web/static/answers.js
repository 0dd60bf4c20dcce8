// Saves each answer as it is typed. What the server has not confirmed stays in this tab, and is sent again.
"use strict";

const form = document.getElementById("answers");
const state = document.getElementById("saving");
const key = `gabarito ${form.dataset.key}`;
let unsaved = {};
let timer = null;
let sending = false;

function remember() {
  try {
    sessionStorage.setItem(key, JSON.stringify(unsaved));
  } catch {
    // The browser keeps nothing for pages. Saving still works.
  }
}

function tell(text, failed = false) {
  state.textContent = text;
  state.classList.toggle("failed", failed);
}

function saveSoon(milliseconds) {
  timer ??= setTimeout(save, milliseconds);
}

function showReadings(readings) {
  for (const [name, [readable, text]] of Object.entries(readings)) {
    const line = document.getElementById(`${name}:reading`);
    if (!line || name in unsaved) continue;
    line.textContent = text;
    form.elements[name].setAttribute("aria-invalid", !readable);
  }
}

// One request at a time, so that an older answer never arrives after a newer one.
async function save() {
  clearTimeout(timer);
  timer = null;
  const sent = { ...unsaved };
  if (sending || !Object.keys(sent).length) return;
  sending = true;
  let pause = 3000;
  try {
    const ours = { csrf_token: form.elements.csrf_token.value, ":owner": form.elements[":owner"].value };
    const reply = await fetch(location.pathname, {
      method: "POST",
      headers: { Accept: "application/json" },
      body: new URLSearchParams({ ...sent, ...ours }),
      signal: AbortSignal.timeout(15000),
    });
    const answer = await reply.json();
    if (reply.ok) {
      for (const name in sent) if (unsaved[name] === sent[name]) delete unsaved[name];
      remember();
      showReadings(answer.readings);
      if (answer.seconds_left !== null) setClock(answer.seconds_left);
      if (!Object.keys(unsaved).length) tell(form.dataset.saved);
      pause = 300;
    } else {
      tell(answer.message, true);
    }
  } catch {
    tell(form.dataset.offline, true);
  }
  sending = false;
  if (Object.keys(unsaved).length) saveSoon(pause);
}

form.addEventListener("input", ({ target }) => {
  form.elements[`:shown:${target.name}`]?.remove();  // It was touched, even if it ends as it began.
  unsaved[target.name] = target.value;
  remember();
  if (!state.classList.contains("failed")) tell(form.dataset.saving);
  saveSoon(target.type === "radio" ? 0 : 600);
});

form.addEventListener("submit", (event) => {
  if (event.submitter?.value === "hand_in") return;
  event.preventDefault();
  if (!Object.keys(unsaved).length) tell(form.dataset.saved);
  save();
});

addEventListener("online", save);
document.addEventListener("visibilitychange", save);

try {
  unsaved = JSON.parse(sessionStorage.getItem(key)) ?? {};
} catch {
  // As in `remember`.
}
for (const [name, text] of Object.entries(unsaved)) {
  if (form.elements[name]) form.elements[name].value = text;
}
save();
