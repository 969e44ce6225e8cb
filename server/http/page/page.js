// Text from the user and from the server enters the page only as text nodes.

export const element = (id) => document.getElementById(id);
const PAUSE_MS = 200;
const WARNINGS = {
  numbers: "A number differs",
  spans: "A link or placeholder differs",
  repeats: "It repeats itself",
  copies: "Left untranslated",
  length: "The length is odd",
  units: "A unit or a currency differs",
  dropped: "Something seems to be left out",
  structure: "Translated in pieces",
  language: "In another language",
};

let variant = 0;
let running = new AbortController();
let pause;

export async function send(path, body, signal, accept = "application/json") {
  const token = element("token").value.trim();
  if (token && !isSecureContext) {
    throw new Error("the token would travel unencrypted; open this page over https, or on localhost");
  }
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Accept: accept, ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.status === 401) element("token-field").hidden = false;
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

const call = async (path, body, signal) => (await send(path, body, signal)).json();

// Marks the words of `text` that are not in its longest common subsequence with `other`.
function showChanges(paragraph, text, other) {
  const split = (whole) => whole.match(/\s+|\p{Script=Han}|[^\s\p{Script=Han}]+/gu) ?? [];
  const [words, others] = [split(text), split(other)];
  const common = Array.from({ length: words.length + 1 }, () => new Uint16Array(others.length + 1));
  for (let i = words.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      const both = words[i] === others[j] && words[i].trim() ? common[i + 1][j + 1] + 1 : 0;
      common[i][j] = Math.max(both, common[i + 1][j], common[i][j + 1]);
    }
  }
  let j = 0;
  const nodes = words.map((word, i) => {
    if (!word.trim()) return word;
    while (j < others.length && word !== others[j] && common[i][j + 1] > common[i + 1][j]) j++;
    if (word === others[j]) return others[j++];
    return Object.assign(document.createElement("mark"), { textContent: word });
  });
  paragraph.replaceChildren(...nodes);
}

function showTranslation(cell, translation, other) {
  showChanges(cell.querySelector("p"), translation.text, other.text);
  for (const { kind, text } of translation.warnings) {
    const item = cell.querySelector("ul").appendChild(document.createElement("li"));
    item.textContent = (WARNINGS[kind] ?? kind) + (text && `: ${text}`);
  }
}

export const targetsOf = (model) => model.directions.map((each) => each.targetLanguage).filter(Boolean);

// Leaves the user's choice as it is unless the values have changed.
export function offer(select, values, preferred) {
  if (values.join() === [...select.options].map((option) => option.value).join()) return;
  select.replaceChildren(...values.map((value) => new Option(value, value)));
  select.value = preferred.find((value) => values.includes(value)) ?? values[0];
}

function offerTargets(models) {
  const targets = [...new Set(models.flatMap(targetsOf))];
  element("target-field").hidden = targets.length === 0;
  offer(element("target"), targets, models.map((model) => model.targetLanguage));
}

async function translateWith(model, texts, signal) {
  const section = element("model").content.cloneNode(true);
  const chosen = element("target").value;
  const options = targetsOf(model).includes(chosen) ? { targetLanguage: chosen } : {};
  section.querySelector(".name").textContent = model.name;
  const target = options.targetLanguage ?? model.targetLanguage;
  section.querySelector("small").textContent = target && `into ${target}`;
  try {
    const { translations } = await call("v1/translate", { model: model.name, texts, options }, signal);
    showTranslation(section.querySelector(".clean"), translations[0], translations[0]);
    showTranslation(section.querySelector(".noisy"), translations[1], translations[0]);
  } catch (error) {
    section.querySelector("ul").appendChild(document.createElement("li")).textContent = error.message;
  }
  return section;
}

async function refresh(signal) {
  const text = element("text").value;
  const noise = { text, noise: element("noise").value, rate: element("rate").valueAsNumber, variant };
  const [{ models, limits }, noisy] = await Promise.all([call("v1/models", undefined, signal), call("page/noise", noise, signal)]);
  offerTargets(models);
  document.dispatchEvent(new CustomEvent("models", { detail: { models, limits } }));
  const sections = await Promise.all(models.map((model) => translateWith(model, [text, noisy.text], signal)));
  signal.throwIfAborted();
  element("clean-source").textContent = text;
  showChanges(element("noisy-source"), noisy.text, text);
  element("models").replaceChildren(...sections);
}

// Giving up a request cancels its work on the server.
function schedule() {
  element("percent").textContent = `${Math.round(100 * element("rate").valueAsNumber)}%`;
  element("results").ariaBusy = "true";
  running.abort();
  running = new AbortController();
  const { signal } = running;
  clearTimeout(pause);
  pause = setTimeout(async () => {
    const problem = await refresh(signal).then(() => "", (error) => error.message);
    if (signal.aborted) return;
    element("error").textContent = problem;
    element("results").hidden = problem !== "";
    element("results").ariaBusy = "false";
  }, PAUSE_MS);
}

document.addEventListener("input", ({ target }) => {
  if (!target.form) schedule();
});
element("again").addEventListener("click", () => {
  variant++;
  schedule();
});
schedule();
