// Shows the variant that the address names, as in page.html#3, and marks it. The tab keeps each variant's answers.

const problems = new Map([...document.querySelectorAll("template.problem")].map((each) => [each.dataset.name, each]));
const names = [...problems.keys()];
const [form, problem, solution, tally, missing] = ["drill", "problem", "solution", "tally", "missing"]
  .map((id) => document.getElementById(id));
let current;

const blanks = () => [...problem.querySelectorAll(".blank")];
const answerIn = (blank) => blank.querySelector("[type=text], :checked")?.value ?? "";
const storageKey = () => `${location.pathname}#${current}`;

function show() {
  const asked = location.hash.slice(1);
  // A block's name is its number and a suffix, and a link may give the number alone.
  const found = names.find((name) => name === asked || name.startsWith(`${asked}-`));
  current = found ?? names[Math.floor(Math.random() * names.length)];
  missing.hidden = Boolean(found || !asked);
  history.replaceState(null, "", `#${current}`);
  problem.replaceChildren(problems.get(current).content.cloneNode(true));
  solution.replaceChildren(problem.querySelector("details"));
  solution.hidden = true;
  tally.textContent = "";
  restore();
}

function save() {
  const answers = blanks().map((blank) => ({ typed: answerIn(blank), judged: "verdict" in blank.dataset }));
  sessionStorage.setItem(storageKey(), JSON.stringify(answers));
}

function restore() {
  const answers = JSON.parse(sessionStorage.getItem(storageKey())) ?? [];
  blanks().forEach((blank, place) => {
    if (!answers[place]) return;
    for (const input of blank.querySelectorAll("input")) {
      if (input.type === "radio") input.checked = input.value === answers[place].typed;
      else input.value = answers[place].typed;
    }
    if (answers[place].judged) mark(blank);
  });
  count();
}

function wording(verdict) {
  return document.getElementById("verdicts").content.querySelector(`[data-verdict="${verdict}"]`).cloneNode(true);
}

// What the page has to say beside a verdict.
function explanations(blank, rule, { verdict, mistakes, reason }) {
  if (verdict === "blank") return [];
  if (verdict === "unreadable") return [wording(`unreadable_${reason}`)];
  const notes = [...blank.querySelectorAll(":scope > .note")]
    .filter((note) => !note.dataset.mistake || mistakes.includes(note.dataset.mistake))
    .map((note) => Object.assign(note.cloneNode(true), { hidden: false }));
  if (verdict !== "wrong") return notes;
  if (mistakes.length > 1) notes.unshift(wording("several_mistakes"));
  const earlier = blanks().filter((each) => rule.follows?.includes(each.dataset.name));
  if (earlier.some((each) => each.dataset.verdict === "wrong")) notes.push(wording("may_follow"));
  return notes.length ? notes : [wording("unexplained")];
}

function mark(blank) {
  const rule = JSON.parse(blank.dataset.rule), judgement = judge(answerIn(blank), rule);
  blank.querySelector(".feedback").replaceChildren(wording(judgement.verdict), ...explanations(blank, rule, judgement));
  blank.dataset.verdict = judgement.verdict;
  solution.hidden = false;
}

// The tally shows only while every answer has its verdict.
function count() {
  const judged = blanks().map((blank) => blank.dataset.verdict).filter((verdict) => verdict !== "self_check");
  const right = judged.filter((verdict) => verdict === "correct").length;
  const shown = judged.length && judged.every(Boolean);
  tally.textContent = shown ? tally.dataset.wording.replace("{right}", right).replace("{count}", judged.length) : "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  blanks().forEach(mark);
  count();
  save();
  // On a phone the button is far below the answers, so go to the first one that needs the student's attention.
  problem.querySelector(".blank:is([data-verdict=wrong], [data-verdict=unreadable], [data-verdict=self_check])")
    ?.scrollIntoView({ block: "nearest" });
});

// A verdict must not stand beside an answer that it was not given for.
form.addEventListener("input", (event) => {
  const blank = event.target.closest(".blank");
  blank.querySelector(".feedback").replaceChildren();
  delete blank.dataset.verdict;
  count();
  save();
});

form.addEventListener("click", (event) => {
  if (!event.target.closest("summary, .to-solution")) return;
  const details = solution.querySelector("details");
  event.preventDefault();
  details.open = !details.open || !details.contains(event.target);
  if (details.open) details.scrollIntoView();
});

document.getElementById("another")?.addEventListener("click", () => {
  history.pushState(null, "", `#${names[(names.indexOf(current) + 1) % names.length]}`);
  show();
  problem.focus({ preventScroll: true });
  scrollTo(0, 0);
});

addEventListener("hashchange", show);
show();
