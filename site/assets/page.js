// What the generated pages share: the address, loading and its failures, and rounding.
// Participants' text only ever becomes a text node.

const PATIENCE_MS = 30_000;
const page = document.querySelector(".lt");
const { root, suite } = page.dataset;

export const find = (selector) => document.querySelector(`.lt ${selector}`);
export const findAll = (selector) => [...document.querySelectorAll(`.lt ${selector}`)];
export const fromRoot = (link) => (/^https?:/.test(link) ? link : root + link);
export const pageOf = (name) => fromRoot(`boards/${suite}/submissions/${name}/`);
const labels = new Map(page.dataset.labels.split("|").map((label) => [label.split(" ")[0], label]));
/** An entry's name as it stands beside a score. */
export const labelOf = (name) => labels.get(name) ?? name;
export const fileName = (...parts) => [suite, ...parts].join("-");

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const TONES = { "rerun lower": "lt-warn", "not submitted": "lt-warn", "rerun holds": "lt-good" };

/** The mark that says on whose word an entry stands. */
export const markOf = ({ mark }) => element("span", { className: `lt-mark ${TONES[mark] ?? ""}` }, mark);

/** What must be said wherever an entry's score stands. It is a list, since most entries have nothing. */
export const caveatOf = ({ caveat }) => (caveat ? [element("small", { className: "lt-about lt-caveat", dir: "auto" }, caveat)] : []);

/** Something to tell the reader in place of a result. */
export class Message extends Error {}

const loaded = new Map();

/** A file of this suite's data, fetched once. One that ends in .bin is packed with gzip. */
export function load(name) {
  async function read() {
    const response = await fetch(fromRoot(`data/${suite}/${name}`), { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const body = name.endsWith(".bin") ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
    return new Response(body).json();
  }
  if (!loaded.has(name)) {
    loaded.set(name, read().catch(() => {
      loaded.delete(name);
      throw new Message(`Could not load ${name}. Reload the page to try again.`);
    }));
  }
  return loaded.get(name);
}

/** A page's state lives in its address. */
export const state = (name) => new URLSearchParams(location.search).get(name) ?? "";

export function remember(values, address = new URL(location)) {
  for (const [name, value] of Object.entries(values)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  if (address.pathname === location.pathname) history.replaceState(null, "", address);
  return address;
}

/** Fill a select with names or [value, label] pairs, choose the address's value, and return it.
 * A value that is not on offer leaves the address. */
export function offer(select, choices, fallback) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  select.replaceChildren(...pairs.map(([value, label]) => new Option(label, value)));
  const values = pairs.map(([value]) => value);
  select.value = [state(select.name) || fallback, fallback].find((value) => values.includes(value)) ?? values[0] ?? "";
  if (state(select.name) && state(select.name) !== select.value) remember({ [select.name]: "" });
  return select.value;
}

export const notHere = (names) => `${names.join(", ")} ${names.length > 1 ? "are" : "is"} not on this board: removed, renamed or without scores.`;

/** As `offer`, for submissions. The choice goes into the address, so that a link keeps its meaning
 * when the board changes, and a name that is gone is never replaced by another. */
export function offerSubmissions(choices) {
  const gone = [];
  const chosen = choices.map(([select, names, fallback]) => {
    const wanted = state(select.name);
    if (wanted && !names.includes(wanted)) gone.push(wanted);
    const name = offer(select, gone.includes(wanted) ? [[wanted, "Choose one…"], ...names] : names, fallback);
    remember({ [select.name]: name });
    return name;
  });
  if (gone.length) throw new Message(notHere(gone));
  return chosen;
}

/** Show the page's form, and call `show` now and on each change. `show` gets the form's fields and
 * a loader, and may return words for the reader. While it waits for a file, the last result is out of
 * sight but keeps its room, so that the reader keeps their place and their focus. */
export function controls(show) {
  const [form, result, message, loading] = ["form", ".lt-result", ".lt-message", ".lt-loading"].map(find);
  const tell = (text) => message && Object.assign(message, { textContent: text ?? "", hidden: !text });
  function setWaiting(isWaiting) {
    result?.classList.toggle("lt-waiting", isWaiting);
    if (loading) loading.hidden = !isWaiting;
  }
  const outdated = new Error();
  let calls = 0;
  const linked = [...form.elements].filter(({ name }) => state(name)).map((field) => [field, state(field.name)]);
  const replaced = () => linked.splice(0).filter(([field, value]) => field.value !== value).map(([field, value]) =>
    `The link names the ${field.name} “${value}”, which is not here, so this shows “${field.selectedOptions[0]?.text ?? ""}”.`);

  async function update() {
    const call = ++calls;
    async function get(...names) {
      const files = await Promise.allSettled(names.map(load));
      if (call !== calls) throw outdated;
      for (const { reason } of files) if (reason) throw reason;
      return files.map(({ value }) => value);
    }
    // A shorter result must not pull the page up.
    page.style.minHeight = scrollY ? `${innerHeight - page.getBoundingClientRect().top}px` : "";
    // A file that is already loaded comes before this timer, so a filter does not flicker.
    const waiting = setTimeout(() => call === calls && setWaiting(true));
    try {
      const said = await show(form.elements, get);
      tell([...replaced(), said].filter(Boolean).join(" "));
      if (result) result.hidden = false;
    } catch (error) {
      if (error === outdated) return;
      if (result) result.hidden = true;
      tell(error instanceof Message ? error.message : "This page failed. Reload it to try again.");
      if (!(error instanceof Message)) throw error;
    } finally {
      clearTimeout(waiting);
      if (call === calls) setWaiting(false);
    }
  }

  for (const field of form.elements) {
    field.value = state(field.name);
    if (field.selectedIndex < 0) field.selectedIndex = 0;
    field.addEventListener("input", () => {
      remember({ [field.name]: field.value });
      update();
    });
  }
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
  return update;
}

/** As `number` in scoring/report/numbers.py. `toFixed` takes a tie upward, and only x.25 then ends odd. */
export function number(value, signed = false) {
  const size = Number(Math.abs(value).toFixed(9));
  const digits = (size % 1 === 0.25 ? size - 0.05 : size).toFixed(1);
  return (value < 0 && digits !== "0.0" ? "−" : signed ? "+" : "") + digits;
}

export const count = (value) => value.toLocaleString("en");

export const pValue = (p) => (p === null ? "–" : p.toFixed(3).replace("0.000", "<0.001"));
