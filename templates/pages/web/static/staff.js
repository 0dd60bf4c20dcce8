// Conveniences for the instructor's pages. Without them, a page has to be reloaded by hand, and an upload must be small.
"use strict";

// While the part of the page with the id "live" has `data-waiting`, it is fetched again.
async function follow(pause) {
  if (!("waiting" in (document.getElementById("live")?.dataset ?? {}))) return;
  await new Promise((resolve) => setTimeout(resolve, pause));
  // An outcome counts as read once it is fetched, so a tab that nobody looks at must not fetch it.
  if (!document.hidden) {
    try {
      const reply = await fetch(location.href, { headers: { "Gabarito-Polling": "1" } });
      if (reply.redirected) return location.reload();
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
      const old = document.getElementById("live");
      if (fresh && fresh.outerHTML !== old.outerHTML) {
        old.toggleAttribute("data-waiting", "waiting" in fresh.dataset);
        old.replaceChildren(...fresh.childNodes);
      }
    } catch {
      // The connection or the server is down for now.
    }
  }
  follow(Math.min(pause * 1.3, 2000));
}
follow(300);

// Files go ahead of their form in pieces, so that neither the server nor a proxy meets a large request.
const PIECE = 8 * 2 ** 20;

async function sendPiece(form, address, piece, triesLeft = 4) {
  const headers = { "X-CSRFToken": form.csrf_token.value, Accept: "application/json", "Content-Type": "application/octet-stream" };
  const reply = await fetch(address, { method: "POST", headers, body: piece }).catch(() => null);
  if (reply?.ok) return;
  const refusal = await reply?.json().catch(() => null);
  if (refusal || !triesLeft) throw new Error(refusal?.message ?? form.dataset.offline);
  await new Promise((resolve) => setTimeout(resolve, 2000));
  return sendPiece(form, address, piece, triesLeft - 1);
}

async function sendFiles(form, files) {
  const batch = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const bar = form.querySelector("progress");
  Object.assign(bar, { hidden: false, value: 0, max: files.reduce((sum, [, file]) => sum + file.size, 1) });
  if (bar.max > form.dataset.most) throw new Error(form.dataset.tooLarge);
  for (const [field, file] of files) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE) {
      const piece = file.slice(offset, offset + PIECE);
      const query = new URLSearchParams({ field, name: file.name, offset });
      await sendPiece(form, `${form.dataset.pieces.replace(/-$/, batch)}?${query}`, piece);
      bar.value += piece.size;
    }
  }
  form.batch.value = batch;
}

for (const form of document.querySelectorAll("form[data-pieces]")) {
  const inputs = [...form.querySelectorAll("input[type=file]")];
  const [button, alert] = [form.querySelector("button"), form.querySelector("[role=alert]")];
  const setBusy = (busy) => [button, ...inputs].forEach((each) => (each.disabled = busy));
  addEventListener("pageshow", () => setBusy(false));
  form.addEventListener("submit", async (event) => {
    const files = inputs.flatMap((input) => [...input.files].map((file) => [input.name, file]));
    form.batch.value = "";
    if (!files.length) return;
    event.preventDefault();
    setBusy(true);
    alert.hidden = true;
    try {
      await sendFiles(form, files);
      form.submit();
    } catch (error) {
      Object.assign(alert, { hidden: false, textContent: error.message });
      form.querySelector("progress").hidden = true;
      setBusy(false);
    }
  });
}
