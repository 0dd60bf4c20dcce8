// Reads and judges typed answers. `parse` mirrors exercises/standalone/answers.py and `judge` mirrors Variant.mark,
// on the rules that grader/publish/practice/rules.py writes. A test gives both sides the same inputs.

const LONGEST_ANSWER = 1000;
const DECIMAL = String.raw`[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?`;
const NUMBER = new RegExp(`^[≈~]? ?(${DECIMAL})(?: ?/ ?(${DECIMAL}))? ?(%|nats?|bits?)?$`);
const TRUTHS = new Map([
  ...["v", "t", "true", "verdadeiro", "verdadeira"].map((word) => [word, true]),
  ...["f", "false", "falso", "falsa"].map((word) => [word, false]),
]);

class Unreadable extends Error {}

function strip(text, characters) {
  let start = 0, end = text.length;
  while (start < end && characters.includes(text[start])) start++;
  while (start < end && characters.includes(text[end - 1])) end--;
  return text.slice(start, end);
}

function simplify(text) {
  const letters = text.normalize("NFD").replace(/[\p{Mn}\p{Cf}"'`“”‘’]/gu, "");
  return letters.toUpperCase().toLowerCase().replace(/[−–]/g, "-").replace(/\s+/g, " ").trim();
}

function parseOption(text, options) {
  const name = [strip(text, " ."), strip(text, " .()"), text.replace(/[_ ]/g, "")].find((each) => options.has(each));
  if (name === undefined) throw new Unreadable();
  return options.get(name);
}

function parseNumber(text) {
  const match = NUMBER.exec(strip(text, " ()").replace(/^([-+]) /, "$1"));
  if (!match) throw new Unreadable();
  const [top, bottom] = [match[1], match[2] ?? "1"].map((part) => Number(part.replace(",", ".")));
  if (!Number.isFinite(top / bottom)) throw new Unreadable();
  return top / bottom / (match[3] === "%" ? 100 : 1);
}

function parseVector(text, length) {
  const inner = strip(text.replace(/^np\.array/, "").replace(/ ?\/ ?/g, "/").replaceAll(" %", "%"), " ()[]{},;");
  // From the separator that cannot be a decimal comma to the one that can.
  const entries = [";", ", ", " ", / ?, ?/].map((separator) => inner.split(separator)).find((all) => all.length === length);
  if (!entries) throw new Unreadable();
  return entries.map(parseNumber);
}

function justBelow(number) {
  if (number === 0) return -Number.MIN_VALUE;
  const float = Float64Array.of(number);
  new BigInt64Array(float.buffer)[0] += number > 0 ? -1n : 1n;
  return float[0];
}

// The value of `typed`, or null if it is blank.
function parse(typed, form) {
  if ([...typed].length > LONGEST_ANSWER) throw new Unreadable();
  const text = simplify(typed);
  if (!text) return null;
  if (form.any_text) return form.options[0][0];  // every option is right
  if (form.kind === "number") return parseNumber(text);
  if (form.kind === "vector") return parseVector(text, form.length);
  if (form.kind === "truth") return parseOption(text, TRUTHS);
  const names = new Map(form.options.flatMap(
    ([key, labels]) => [key, ...labels].map((name) => [simplify(name).replace(/\.+$/, ""), key]),
  ));
  if (form.kind === "choice") return parseOption(text, names);
  const [, feature, sign, limit] = /^(.*?)(< ?=|≤|<|⩽)(.*)$/.exec(text) ?? ["", text, "", ""];
  const threshold = parseNumber(limit);
  return [parseOption(feature, names), sign === "<" ? justBelow(threshold) : threshold];
}

function hits(value, target, rule) {
  const near = (got, wanted) => Math.abs(got - wanted) <= rule.tolerance;
  switch (rule.form.kind) {
    case "number": return near(value, Math.min(target[1], Math.max(target[0], value)));
    case "vector": return value.every((entry, index) => near(entry, target[index]));
    case "split": return value[0] === target[0] && (target[1] ?? -Infinity) <= value[1] && value[1] < (target[2] ?? Infinity);
    default: return value === target;
  }
}

function judge(typed, rule) {
  let value;
  try {
    value = parse(typed, rule.form);
  } catch (error) {
    if (error instanceof Unreadable) return { verdict: "unreadable", mistake: null };
    throw error;
  }
  const among = (targets) => targets.some((target) => hits(value, target, rule));
  if (value === null) return { verdict: "blank", mistake: null };
  if (rule.right === null) return { verdict: "self_check", mistake: null };
  if (among(rule.right)) return { verdict: "correct", mistake: null };
  return { verdict: "wrong", mistake: rule.mistakes.find(([, targets]) => among(targets))?.[0] ?? null };
}
