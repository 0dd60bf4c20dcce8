// Shows one of the page's variants at a time, and marks it.

const problems = document.querySelectorAll("template.problem");
const [form, problem, solution, tally] = ["drill", "problem", "solution", "tally"].map((id) => document.getElementById(id));
// A link may name a variant, as in page.html#3.
let current = problems[location.hash.slice(1) - 1] ? location.hash.slice(1) - 1 : Math.floor(Math.random() * problems.length);

function show() {
  problem.replaceChildren(problems[current].content.cloneNode(true));
  solution.replaceChildren(problem.querySelector("details"));
  solution.hidden = true;
  tally.textContent = "";
}

function wording(verdict) {
  return document.getElementById("verdicts").content.querySelector(`[data-verdict="${verdict}"]`).cloneNode(true);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const verdicts = new Map();
  for (const blank of problem.querySelectorAll(".blank")) {
    const rule = JSON.parse(blank.dataset.rule);
    const { verdict, mistakes } = judge(blank.querySelector("[type=text], :checked")?.value ?? "", rule);
    const shown = [wording(verdict)];
    if (mistakes.length > 1) shown.push(wording("several_mistakes"));
    for (const note of blank.querySelectorAll(":scope > [data-mistake], :scope > [data-self-check]")) {
      const applies = note.dataset.mistake ? mistakes.includes(note.dataset.mistake) : verdict === "self_check";
      if (applies) shown.push(Object.assign(note.cloneNode(true), { hidden: false }));
    }
    if (verdict === "wrong" && rule.follows?.some((name) => verdicts.get(name) === "wrong")) shown.push(wording("may_follow"));
    blank.querySelector(".feedback").replaceChildren(...shown);
    verdicts.set(blank.dataset.name, verdict);
  }
  const judged = [...verdicts.values()].filter((verdict) => verdict !== "self_check");
  const right = judged.filter((verdict) => verdict === "correct").length;
  tally.textContent = judged.length ? tally.dataset.wording.replace("{right}", right).replace("{count}", judged.length) : "";
  solution.hidden = false;
});

// A verdict must not stand beside an answer that it was not given for.
form.addEventListener("input", (event) => {
  event.target.closest(".blank").querySelector(".feedback").replaceChildren();
  tally.textContent = "";
});

document.getElementById("another")?.addEventListener("click", () => {
  current = (current + 1) % problems.length;
  show();
  problem.focus({ preventScroll: true });
  scrollTo(0, 0);
});

show();
