// Reads and judges typed answers. `parse` mirrors exercises/standalone/answers.py and `judge` mirrors Variant.mark,
// on the GRAMMAR and the rules that grader/publish/practice/rules.py writes. A test gives both sides the same inputs.

const [NUMBER, LABEL, LEAD_IN] = ["number", "label", "lead_in"].map((name) => new RegExp(GRAMMAR.patterns[name]));
const REWRITES = GRAMMAR.notation.map(([pattern, replacement]) => [new RegExp(pattern, "g"), replacement]);
const QUOTES = new RegExp(GRAMMAR.quotes, "g");
const OPENING = " ()[]{};≈~", CLOSING = " ()[]{}.,;?…";

// Its message names the reason, where there is more to say than which form is wanted.
class Unreadable extends Error {}

function strip(text, leading, trailing) {
  let start = 0, end = text.length;
  while (start < end && leading.includes(text[start])) start++;
  while (start < end && trailing.includes(text[end - 1])) end--;
  return text.slice(start, end);
}

// Unicode keeps each script's digits together, from 0 to 9.
function digitValue(digit) {
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - before - 1))) before++;
  return before % 10;
}

function simplify(text) {
  const letters = text.normalize("NFD").replace(/(?!\u0338)[\p{Mn}\p{Cf}]/gu, "").replace(/\p{Nd}/gu, digitValue)
    .replace(/[−‐‑‒–—﹣]/g, "-").replace(/[！-～]/g, (wide) => wide.normalize("NFKC"));
  return letters.replace(QUOTES, "").toUpperCase().toLowerCase().replace(/\s+/g, " ").trim();
}

function plainNotation(text) {
  const spelled = text.replace(/[¼-¾⅐-⅞]/g, (fraction) => `(${fraction.normalize("NFKC")})`)
    .replace(/([x×*·⋅] ?10)([⁺⁻]?[⁰¹²³⁴-⁹]+)/g, (_, base, power) => `${base}^${simplify(power.normalize("NFKC"))}`);
  return REWRITES.reduce((sofar, [pattern, replacement]) => sofar.replace(pattern, replacement), spelled).trim();
}

function parseNumber(text) {
  const bare = strip(text, OPENING, CLOSING).replace(/^([-+]) ?\(?/, "$1");
  const grouping = GRAMMAR.grouping.find(([pattern]) => new RegExp(pattern).test(bare));
  const match = NUMBER.exec(grouping ? bare.replaceAll(grouping[1], "") : bare);
  if (!match) throw new Unreadable();
  const written = match[1] ?? `${match[3]}${match[4] ?? 1}e${match[5]}`;
  const [top, bottom] = [written, match[2] ?? "1"].map((part) => Number(part.replace(",", ".")));
  if (!Number.isFinite(top / bottom)) throw new Unreadable("not_finite");
  return top / bottom / (match[6] === "%" ? 100 : 1);
}

function parseResult(text) {
  const steps = strip(text.replace(LABEL, ""), OPENING, "").split(/[=≈]/);
  steps.slice(1).forEach((following, index) => {
    const decimals = /[.,](\d+)/.exec(following);
    const rounding = decimals && steps[index].includes("/") ? Number(`1e-${decimals[1].length}`) : 0;
    if (Math.abs(parseNumber(steps[index]) - parseNumber(following)) > Math.max(rounding, 1e-12)) throw new Unreadable("unequal_steps");
  });
  return parseNumber(steps.at(-1));
}

function parseVector(text, length) {
  const inner = strip(text.replace(LABEL, ""), OPENING, CLOSING);
  // From the separator that cannot be a decimal comma to the one that can.
  const entries = [";", ", ", " ", " ?, ?"].map((separator) => inner.split(new RegExp(`,? (?:and|e) |${separator}`)))
    .find((all) => all.length === length);
  if (!entries) throw new Unreadable();
  return entries.map(parseNumber);
}

function justBelow(number) {
  if (number === 0) return -Number.MIN_VALUE;
  const float = Float64Array.of(number);
  new BigInt64Array(float.buffer)[0] += number > 0 ? -1n : 1n;
  return float[0];
}

function parseSplit(text, names) {
  const pieces = text.split(/([≤<≥>])/);
  if (pieces.length !== 3) throw new Unreadable();
  const [feature, sign, limit] = "≤<".includes(pieces[1]) ? pieces : pieces.reverse();
  const threshold = parseNumber(limit);
  return [parseOption(feature, names), "<>".includes(sign) ? justBelow(threshold) : threshold];
}

function essence(name) {
  try {
    return parseNumber(name);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
  }
  const lowered = strip(name, "", "!").replace(/[₀-₉]/g, (digit) => digit.normalize("NFKC"));
  return strip(lowered, OPENING, CLOSING).replace(/^\.+|[_ {}]/g, "");
}

function fitting(text, options) {
  const wanted = essence(text);
  const fits = ([name]) => wanted !== "" && essence(plainNotation(name)) === wanted;
  return [...new Set([...options].filter(fits).map(([, key]) => key))];
}

function parseOption(typed, options) {
  const exact = strip(typed, "", " .");
  if (options.has(exact)) return options.get(exact);
  const text = plainNotation(typed), label = LABEL.exec(text);
  const readings = [text, text.replace(LEAD_IN, "")];
  if (label && !fitting(label[1] ?? "", options).length) readings.push(text.slice(label[0].length));
  const keys = readings.map((reading) => fitting(reading, options)).find((all) => all.length);
  if (keys?.length !== 1) throw new Unreadable();
  return keys[0];
}

// The value of `typed`, or null if it is blank.
function parse(typed, form) {
  if ([...typed].length > GRAMMAR.longest) throw new Unreadable("too_long");
  const text = simplify(typed);
  if (!text) return null;
  if (form.any_text) return form.options[0][0];  // every option is right
  if (form.kind === "number") return parseResult(plainNotation(text));
  if (form.kind === "vector") return parseVector(plainNotation(text), form.length);
  if (form.kind === "truth") return parseOption(text, new Map(Object.entries(form.words)));
  const names = new Map(form.options.flatMap(
    ([key, labels]) => [key, ...labels].map((name) => [simplify(name).replace(/\.+$/, ""), key]),
  ));
  return form.kind === "choice" ? parseOption(text, names) : parseSplit(plainNotation(text), names);
}

function hits(value, target, rule) {
  const near = (got, wanted) => Math.abs(got - wanted) - rule.floatError * Math.abs(wanted) <= rule.tolerance;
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
    if (error instanceof Unreadable) return { verdict: "unreadable", mistakes: [], reason: error.message || rule.form.kind };
    throw error;
  }
  const among = (targets) => targets.some((target) => hits(value, target, rule));
  if (value === null) return { verdict: "blank", mistakes: [] };
  if (rule.right === null) return { verdict: "self_check", mistakes: [] };
  if (among(rule.right)) return { verdict: "correct", mistakes: [] };
  return { verdict: "wrong", mistakes: rule.mistakes.filter(([, targets]) => among(targets)).map(([id]) => id) };
}
