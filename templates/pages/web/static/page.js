// Conveniences for all the server's pages. Every page also works without them.
"use strict";

// A personal link has its token after the "#". It leaves the address bar and the history before it is sent.
function signIn() {
  const form = document.getElementById("sign-in");
  if (!form || location.hash.length < 2) return;
  form.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}
signIn();
addEventListener("hashchange", signIn);

// A second tap on a slow connection must not use up a second attempt.
let sentAt = 0;
addEventListener("pageshow", () => (sentAt = 0));
addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (event.defaultPrevented) return;
  if (Date.now() - sentAt < 5000 || (question && !confirm(question))) event.preventDefault();
  else sentAt = Date.now();
});

// The browser still has what was typed in the form that was refused.
const goBack = document.getElementById("go-back");
if (goBack && history.length > 1) {
  goBack.hidden = false;
  goBack.firstElementChild.onclick = () => history.back();
}

async function waitForResult(pause) {
  try {
    const reply = await fetch(location.href, { headers: { Accept: "application/json" } });
    if ((await reply.json()).judged) return location.reload();
  } catch {
    // The connection or the server is down for now.
  }
  setTimeout(waitForResult, pause, Math.min(pause * 1.3, 4000));
}
if (document.getElementById("queued")) waitForResult(100);

// The server keeps the time. This only counts down what it said was left.
const clock = document.getElementById("clock");
let endsAt = clock && Date.now() + 1000 * clock.dataset.seconds;
function setClock(seconds) {
  endsAt = Date.now() + 1000 * seconds;
}
function tick() {
  const left = Math.ceil((endsAt - Date.now()) / 1000);
  const time = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  clock.textContent = left > 0 ? `${clock.dataset.left} ${time}` : clock.dataset.over;
  // The server hands the answers in a few seconds after the end.
  if (left < -5 && navigator.onLine) location.assign(clock.dataset.then);
  else setTimeout(tick, 250);
}
if (clock) tick();
