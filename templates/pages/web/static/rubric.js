// The marking page's rubric: the score as lines are ticked, comments to reuse, and editing a line.
// The server works every score out again, from the lines themselves.
"use strict";

const EARLIER_SHOWN = 3;
const ownComments = [];
const field = (name) => controls.querySelector(`[name="${name}"]`);
const ticked = () => [...controls.querySelectorAll('[name="line"]:checked')];
const written = (number, places = 9) => String(Number(number.toFixed(places))).replace(".", settings.decimal);

function numberIn(text) {
  const plain = text.trim().replace("−", "-").replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

function beforeAdjustment() {
  const { start, most } = byId("rubric").dataset;
  const sum = ticked().reduce((sum, line) => sum + Number(line.dataset.points), Number(start));
  return Math.min(Math.max(Number(sum.toFixed(8)), 0), most);
}

function showScore() {
  const adjustment = field("adjustment").value.trim(), score = beforeAdjustment() + numberIn(adjustment || "0");
  const places = ticked().length ? 4 : 9;
  field("score").value = !ticked().length && !adjustment ? "" : Number.isNaN(score) ? "?" : written(score, places);
}

function checkScore() {
  const box = field("score"), { most, waits } = byId("rubric").dataset, score = numberIn(box.value);
  const isMissing = waits !== undefined && !field("flag").checked;
  const isInRange = score >= 0 && score <= Number(most) + (ticked().length ? 1e-4 : 0);
  box.setCustomValidity(box.value.trim() ? (isInRange ? "" : box.dataset.refusal) : isMissing ? box.dataset.missing : "");
  // On a small screen the score's own box may be out of sight.
  byId("scored").textContent = isInRange ? `${written(score, 3)} / ${written(Number(most), 3)}` : "";
}

function showEarlier() {
  const box = field("comment"), words = box.value.toLowerCase().split(/\s+/);
  const every = [...new Set([...ownComments, ...JSON.parse(box.dataset.earlier)])];
  const fitting = every.filter((text) => text !== box.value && words.every((word) => text.toLowerCase().includes(word)));
  byId("earlier").replaceChildren(...fitting.slice(0, EARLIER_SHOWN).map((text) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text, title: text });
    button.addEventListener("click", () => {
      box.value = text;
      box.focus();
      showEarlier();
    });
    return button;
  }));
}

controls.addEventListener("shown", () => {
  byId("scored").textContent = "";
  if (!byId("rubric")) return;
  // Somebody who came for one student's answer does not mean to mark those that are the same.
  if (field("alone") && handleOf(current) === settings.at && new URLSearchParams(location.search).has("alone")) field("alone").checked = true;
  if (ticked().length) showScore();
  checkScore();
  showEarlier();
});

controls.addEventListener("input", ({ target }) => {
  if (!byId("rubric")) return;
  if (target.name === "line" && target.checked) {
    for (const other of ticked()) other.checked = other === target || !("alone" in target.dataset || "alone" in other.dataset);
  }
  if (["line", "adjustment"].includes(target.name)) showScore();
  if (target.name === "score") {
    // With lines ticked, a typed score is those lines and an adjustment.
    const difference = numberIn(target.value) - beforeAdjustment();
    field("adjustment").value = ticked().length && difference ? written(difference) : "";
  }
  if (target.name === "flag" && target.checked) field("flag_note").focus();
  if (target.name === "comment") showEarlier();
  checkScore();
});

// From the comment's box, the arrows go through the comments that fit what has been typed.
controls.addEventListener("keydown", (event) => {
  const stops = [field("comment"), ...(byId("earlier")?.children ?? [])], place = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], isInText = !place && stops[0].selectionEnd < stops[0].value.length;
  if (place < 0 || isInText || !stops[place + step]) return;
  event.preventDefault();
  stops[place + step].focus();
});

form.addEventListener("formdata", ({ formData }) => {
  if (formData.get("comment")?.trim()) ownComments.unshift(formData.get("comment").trim().replaceAll("\r\n", "\n"));
});

const editor = byId("editor"), lineForm = byId("line");
let agreedTo = "", isSending = false;

controls.addEventListener("click", ({ target }) => {
  const line = target.closest("[data-edit]")?.dataset;
  if (!line) return;
  const { version, text, points, remove } = lineForm.elements;
  [version.value, text.value, points.value] = [line.edit, line.text, line.points];
  text.parentElement.hidden = "start" in line;
  remove.hidden = "start" in line || !line.edit;
  byId("effect").hidden = true;
  agreedTo = "";
  editor.showModal();
});
// Tab would select the minus sign that a new line starts with, and typing would then lose it.
lineForm.elements.points.addEventListener("focus", ({ target }) => target.value === "-" && target.setSelectionRange(1, 1));
byId("cancel").addEventListener("click", () => editor.close());
editor.addEventListener("close", () => byId("work").focus({ preventScroll: true }));

lineForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSending) return;
  const fields = new URLSearchParams(new FormData(lineForm, event.submitter));
  fields.delete("agreed");
  const edit = String(fields), isNew = !fields.get("version");
  if (edit === agreedTo) fields.set("agreed", lineForm.elements.agreed.value);
  isSending = true;
  await pending;
  const reply = editor.open ? await ask("line", fields) : {};
  isSending = false;
  if (reply.message && reply.error !== "stale_rubric") {
    [agreedTo, lineForm.elements.agreed.value] = [edit, reply.rescored ?? ""];
    return Object.assign(byId("effect"), { textContent: reply.message, hidden: false });
  }
  editor.close();
  await move(async () => {
    const entered = typed(), seen = [field("seen"), ...controls.querySelectorAll('[name="note"]')];
    await open(handleOf(current), () => {
      // The marker's entries are put back, so the save must still be checked against what they saw at first.
      for (const fresh of controls.querySelectorAll('[name="seen"], [name="note"]')) fresh.remove();
      controls.prepend(...seen);
      retype(entered);
      if (isNew) controls.querySelector(`[data-line="${reply.line}"]`)?.click();
    });
    if (reply.error) refuse(reply.message);
  });
});
