// Draws the report from its data. Text only ever becomes text nodes.

/** @typedef {{ file: string | null, line: number | null, function: string | null, own?: boolean }} Frame */
/** @typedef {Frame & { factor: string, label: string, column: number | null, source?: string, spawned_at?: Frame }} Site */
/** @typedef {Frame & { process?: string, thread: string, thread_name?: string }} Actor */
/** @typedef {Actor & { action: string, waits_for?: string }} Turn */
/** @typedef {{ choices: (Frame & { answer: string })[], output: string[], ending?: string }} Side */
/**
 * @typedef {object} Cause
 * @property {string[]} factors
 * @property {Site[]} sites
 * @property {string} advice
 * @property {string} replay
 * @property {string} [failure]
 * @property {string} [refused]
 * @property {string} [location]
 * @property {string[]} [steps]
 * @property {{ index: number, name: string, path?: string, diff: string[] }} [step]
 * @property {Side[]} [sides]
 * @property {Turn[]} [timeline]
 * @property {Turn[]} [blocked]
 * @property {{ unit: string, sizes: number[] }} [shrinking]
 */
/**
 * @typedef {object} Test
 * @property {string} title
 * @property {string} verdict
 * @property {number} runs
 * @property {Record<string, string>} factors
 * @property {Cause[]} causes
 * @property {string} [accepted]
 * @property {boolean} [known]
 * @property {string} [reason]
 * @property {string} [location]
 * @property {string} [replay]
 * @property {string} [stdout]
 * @property {string} [stderr]
 * @property {Frame[]} [stack]
 * @property {Turn[]} [blocked]
 */
/** @typedef {{ test: number, cause: number | null, verdict: string, summary: string }} ListedFinding */
/** @typedef {{ package: string, module: string, reason: string }} Unbuilt */
/** @typedef {Node | string | false | undefined} Child */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string) => HTMLInputElement} */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {{ tests: Test[], unbuilt: Unbuilt[], groups: ListedFinding[][], timing: string[][], closing: string, notes: string[], history: { seconds: number, bytes: number }[] }} */
const data = JSON.parse(byId("data").textContent ?? "");
const factors = [...new Set(data.tests.flatMap((test) => Object.keys(test.factors)))].sort();
const VERDICTS = ["flaky", "fails", "limit", "stable", "deterministic", "unsupported", "ignored"];
/** @type {Record<string, string>} */
const MARKS = { sensitive: "●", stable: "○", untouched: "·" };
const [FINDINGS_A_PAGE, TESTS_A_PAGE, MOST_NAMED] = [25, 200, 200];

/**
 * An element from its tag and class, as in `p.dim`.
 * @type {(selector: string, ...children: Child[]) => HTMLElement}
 */
const h = (selector, ...children) => {
  const [tag, name] = selector.split(".");
  const element = document.createElement(tag);
  if (name) element.className = name;
  for (const child of children) if (child) element.append(child);
  return element;
};

/** @type {(frame: Frame) => string} */
const place = (frame) => (frame.file ? `${frame.file}:${frame.line}` : (frame.function ?? ""));
/** @type {(title: string, text: string | undefined) => Child} */
const block = (title, text) => !!text?.trim() && h("div", h("h4", title), h("pre", text.trimEnd()));
/** @type {(label: string, act: (self: HTMLElement) => void) => HTMLElement} */
const button = (label, act) => {
  const element = h("button", label);
  element.addEventListener("click", () => act(element));
  return element;
};

/** @type {(site: Site) => HTMLElement} */
const source = (site) => {
  const line =
    !!site.source && h("span", h("span.dim", `${site.line} │ `), h("mark", site.source.trim()), "\n");
  const task = site.spawned_at && `, in a task that is spawned at ${place(site.spawned_at)}`;
  return h(
    "div",
    h("h4", place(site), task),
    h("pre", line, h("span.flaky", `${site.factor}: ${site.label}`)),
  );
};

/** @type {(cause: Cause) => Child} */
const sides = ({ sides, step }) => {
  const from = step ? `: ${step.path ?? step.name}, step ${step.index}` : "";
  const column = (/** @type {Side} */ side, /** @type {number} */ index) => {
    const own = step?.diff.filter((line) => line[0] !== "+-"[index]);
    const lines = own?.map((line) => h(line[0] === " " ? "span" : "mark", `${line.slice(1)}\n`));
    const text = h(
      "pre",
      ...side.choices.map((it) => h("span", h("span.dim", `${place(it)} `), `${it.answer}\n`)),
      ...(lines ?? side.output.map((line) => h("span.dim", `> ${line}\n`))),
      side.ending ? h("span.fails", `✗ ${side.ending}`) : h("span.passes", "✓ passes"),
    );
    return h("div", h("h4", `${index ? "This world" : "The baseline"}, from where they part${from}`), text);
  };
  return sides && h("div.sides", ...sides.map(column));
};

/** @type {(title: string, turns: Turn[] | undefined) => Child} */
const lanes = (title, turns) => {
  if (!turns) return undefined;
  const processes = [...new Set(turns.map((turn) => turn.process))];
  /** @type {(one: Actor, other: Actor) => boolean} */
  const isSame = (one, other) => one.process === other.process && one.thread === other.thread;
  const firsts = turns.filter((turn) => turns.find((it) => isSame(it, turn)) === turn);
  const groups = processes.map((process) => firsts.filter((it) => it.process === process));
  const threads = groups.flat();
  const cell = (/** @type {Turn} */ turn) =>
    h("td", turn.action, turn.waits_for && `, waiting for ${turn.waits_for}`, h("div.dim", place(turn)));
  const rows = turns.map((turn) =>
    h("tr", ...threads.map((it) => (isSame(it, turn) ? cell(turn) : h("td")))),
  );
  const heading = (/** @type {Actor[]} */ group) =>
    Object.assign(h("th", group[0]?.process ?? "the test's process"), { colSpan: group.length });
  const above = processes.some(Boolean) ? h("tr", ...groups.map(heading)) : undefined;
  const head = h("tr", ...threads.map((it) => h("th", it.thread, it.thread_name && ` (${it.thread_name})`)));
  return h("div", h("h4", title), h("div.scroll", h("table.lanes", above, head, ...rows)));
};

/** @type {(tag: string, attributes: Record<string, string | number>, text?: string) => SVGElement} */
const drawn = (tag, attributes, text = "") => {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(text);
  return element;
};

/**
 * Sizes on a scale of logarithms, since most reductions fall fast at first.
 * @type {(points: number[][], unit: string, end: string) => SVGElement}
 */
const plot = (points, unit, end) => {
  const [width, last] = points[points.length - 1];
  const top = points.reduce((most, [, size]) => Math.max(most, size), 1);
  const x = (/** @type {number} */ at) => 70 + (390 * at) / (width || 1);
  const y = (/** @type {number} */ size) => 120 - (105 * Math.log1p(size)) / Math.log1p(top);
  const label = `From ${points[0][1]} to ${last} ${unit}`;
  const svg = drawn("svg", { viewBox: "0 0 480 145", role: "img", "aria-label": label });
  const steps = points.map(([at, size]) => `H${x(at)}V${y(size)}`).join("");
  svg.append(
    drawn("path", { d: "M70 10V120H470" }),
    drawn("path", { class: "curve", d: `M70 ${y(points[0][1])}${steps}h10` }),
    ...[top, last].map((size) => drawn("text", { x: 64, y: y(size) + 4, "text-anchor": "end" }, `${size}`)),
    drawn("text", { x: 70, y: 138 }, `${unit}, on a log scale`),
    drawn("text", { x: 470, y: 138, "text-anchor": "end" }, end),
  );
  return svg;
};

/** @type {(cause: Cause) => Child} */
const shrinking = ({ shrinking }) => {
  if (!shrinking) return undefined;
  const { unit, sizes } = shrinking;
  const points = sizes.map((size, index) => [index, size]);
  const title = h("summary", `Reduced from ${sizes[0]} ${unit} to ${sizes[sizes.length - 1]}`);
  return h("details", title, plot(points, unit, `after ${sizes.length - 1} changes`));
};

/** @type {(command: string) => HTMLElement} */
const replay = (command) => {
  const text = h("pre", command);
  const copy = async (/** @type {HTMLElement} */ self) => {
    // A page that is not served securely has no clipboard, and then the selection is copied.
    getSelection()?.selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      self.textContent = "Copied";
    } catch {
      self.textContent = document.execCommand("copy") ? "Copied" : "Selected; press Ctrl-C";
    }
  };
  return h("div.replay", text, button("Copy replay command", copy));
};

/** @type {(cause: Cause) => Child[]} */
const explained = (cause) => [
  ...cause.sites.map(source),
  block("Steps", cause.steps?.join("\n")),
  sides(cause) || block("Fails with", cause.failure),
  !!cause.location && h("p.dim", `Fails at ${cause.location}`),
  !!cause.refused && h("p.dim", `Where it fails, ${cause.refused}`),
  lanes("Threads, in order", cause.timeline),
  lanes("Blocked", cause.blocked),
  h("p", h("strong", "Help: "), cause.advice),
  shrinking(cause),
  replay(cause.replay),
];

/** @type {(test: Test) => Child[]} */
const stopped = (test) => [
  block(test.location ?? "Reason", test.reason),
  lanes("Blocked", test.blocked),
  block("Standard output", test.stdout),
  block("Standard error", test.stderr),
  block(
    "Your frames",
    test.stack
      ?.filter((frame) => frame.own)
      .slice(0, 12)
      .map((frame) => `${place(frame)}  ${frame.file ? (frame.function ?? "") : ""}`)
      .join("\n"),
  ),
  replay(test.replay ?? ""),
];

/** @type {(group: ListedFinding[]) => HTMLElement} */
const card = ([first, ...others]) => {
  const test = data.tests[first.test];
  const excuse = test.known
    ? " already in the report of --baseline"
    : test.accepted && ` accepted: ${test.accepted}`;
  const names = others.slice(0, MOST_NAMED).map((it) => data.tests[it.test].title);
  const rest = h("pre", names.join("\n"), others.length > MOST_NAMED && "\n...");
  return h(
    "article",
    h("h3", h(`span.${first.verdict}`, `${first.verdict}: `), test.title, h("small", excuse)),
    first.cause !== null && h("p", first.summary),
    ...(first.cause === null ? stopped(test) : explained(test.causes[first.cause])),
    others.length > 0 && h("details", h("summary", `${others.length} more with the same cause`), rest),
  );
};

/** @type {(title: string) => HTMLElement} */
const linkToTest = (title) =>
  button(title, () => {
    field("text").value = title;
    draw();
    byId("findings").firstElementChild?.scrollIntoView();
  });

/** @type {(test: Test) => HTMLElement} */
const row = (test) => {
  const marks = factors.map((factor) => {
    const part = test.factors[factor];
    return Object.assign(h(`td.${part ?? ""}`, MARKS[part]), { title: `${factor}: ${part ?? "not known"}` });
  });
  const name = VERDICTS.indexOf(test.verdict) < 3 ? linkToTest(test.title) : test.title;
  const verdict = Object.assign(h(`td.${test.verdict}`, test.verdict), { title: test.reason ?? "" });
  return h("tr", h("td", name), verdict, h("td", `${test.runs}`), ...marks);
};

/**
 * Shows the first page of `items`, and another at each click.
 * @type {<T>(id: string, items: T[], all: number, size: number, render: (item: T) => HTMLElement) => void}
 */
const paged = (id, items, all, size, render) => {
  const [list, more] = [byId(id), byId(`${id}-more`)];
  more.onclick = () => {
    list.append(...items.slice(list.children.length, list.children.length + size).map(render));
    more.hidden = list.children.length >= items.length;
  };
  list.replaceChildren();
  more.click();
  byId(`${id}-count`).textContent = items.length < all ? `${items.length} of ${all}` : `${all}`;
};

const words = data.tests.map((test) => {
  const files = test.causes.flatMap((cause) => cause.sites.map(place));
  return [test.title, ...files, test.location ?? ""].join("\n").toLowerCase();
});

/** @type {() => void} */
const draw = () => {
  const [text, verdict, factor] = ["text", "verdict", "factor"].map((id) =>
    field(id).value.trim().toLowerCase(),
  );
  const isShown = data.tests.map((test, index) => {
    const meets = !factor || (test.factors[factor] ?? "untouched") !== "untouched";
    return meets && (!verdict || test.verdict === verdict) && words[index].includes(text);
  });
  const groups = data.groups.map((group) => group.filter((it) => isShown[it.test])).filter((it) => it.length);
  const tests = data.tests.filter((_, index) => isShown[index]);
  tests.sort((one, other) => VERDICTS.indexOf(one.verdict) - VERDICTS.indexOf(other.verdict));
  paged("findings", groups, data.groups.length, FINDINGS_A_PAGE, card);
  paged("tests", tests, data.tests.length, TESTS_A_PAGE, row);
};

byId("closing").append(data.closing);
for (const target of data.unbuilt) {
  const title = h("h3", h("span.fails", "unbuilt: "), `${target.module} of ${target.package}`);
  byId("unbuilt").append(h("article", title, block("Did not build", target.reason)));
}
if (data.timing.length) {
  const head = h("tr", ...["delay", "test", "line"].map((title) => h("th", title)));
  const rows = data.timing.map(([delay, test, at]) =>
    h("tr", h("td", delay), h("td", linkToTest(test)), h("td.dim", at)),
  );
  byId("timing").append(
    h("h2", "Findings that need a delay ", h("small", `${rows.length}`)),
    h("p.dim", "The shortest comes first. --max-pause sets the longest delay that is tried."),
    h("div.scroll", h("table", head, ...rows)),
  );
}
byId("head").append(h("tr", ...["test", "verdict", "worlds", ...factors].map((title) => h("th", title))));
byId("verdict").append(
  ...VERDICTS.filter((it) => data.tests.some((test) => test.verdict === it)).map((it) => new Option(it)),
);
byId("factor").append(...factors.map((factor) => new Option(factor)));
if (data.notes.length) byId("notes").append(h("h2", "Notes"), ...data.notes.map((note) => h("p", note)));
if (data.history.length) {
  const points = data.history.map(({ seconds, bytes }) => [seconds, bytes]);
  const end = `after ${points[points.length - 1][0].toFixed(1)} s`;
  byId("reduction").append(
    h("h2", `Reduced from ${points[0][1]} to ${points[points.length - 1][1]} bytes`),
    plot(points, "bytes", end),
  );
}
for (const id of ["text", "verdict", "factor"]) byId(id).addEventListener("input", draw);
draw();
