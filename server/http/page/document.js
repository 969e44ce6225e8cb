// Translates a file. Its name and its warnings enter the page only as text nodes.

import { element, offer, send, targetsOf } from "./script";

const MOST_WARNINGS = 200;
const form = element("document");

let models = [];
let mostBytes = Infinity;
let running = new AbortController();

const chosenModel = () => models.find((model) => model.name === element("document-model").value);

function offerLanguages() {
  const targets = [...new Set(targetsOf(chosenModel()))];
  element("document-target-field").hidden = targets.length === 0;
  offer(element("document-target"), targets, [chosenModel().targetLanguage]);
}

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

// Gives the last line of the stream, and shows the progress that comes before it.
async function follow(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let start = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = start + lines[0];
    start = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.error) throw new Error(message.error);
      if (!message.progress) return message;
      const { done, total } = message.progress;
      Object.assign(element("progress"), { max: total || 1, value: done });
      element("count").textContent = `${done} of ${total} texts`;
    }
  }
  throw new Error("the server's answer was cut short");
}

function showWarnings(warnings) {
  const items = warnings.slice(0, MOST_WARNINGS).map(({ line, entry, message }) => {
    const place = [Number(line) > 0 && `Line ${line}`, entry].filter(Boolean).join(", ");
    return place ? `${place}: ${message}` : message;
  });
  if (warnings.length > MOST_WARNINGS) items.push(`And ${warnings.length - MOST_WARNINGS} more`);
  element("warnings").replaceChildren(
    ...items.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
}

function offerDownload(content, name, language) {
  const text = atob(content);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const link = element("download");
  // The address has this page's origin. With this type, no browser shows it as a page.
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name
    .replace(/\.gz$/i, "")
    .replace(/\.pot$/i, ".po")
    .replace(/(\.[^.]*)?$/, (extension) => `.${language || "translated"}${extension}`);
  link.textContent = `Save ${link.download}`;
  link.hidden = false;
}

async function translate(file, signal) {
  const most = Math.floor((mostBytes * 3) / 4);
  if (file.size > most) throw new Error(`${file.name} is over this page's limit of ${most} bytes`);
  const model = chosenModel();
  const targetLanguage = element("document-target").value;
  const request = {
    model: model?.name,
    name: file.name,
    format: element("as-text").checked ? "text" : "",
    content: await inBase64(file),
    options: { targetLanguage },
  };
  const { content, warnings } = await follow(await send("v1/translate-document", request, signal, "application/x-ndjson"));
  signal.throwIfAborted();
  offerDownload(content, file.name, targetLanguage || model?.targetLanguage);
  showWarnings(warnings);
}

// Giving up the request cancels its work on the server.
function clear() {
  running.abort();
  URL.revokeObjectURL(element("download").href);
  element("download").hidden = element("working").hidden = true;
  element("progress").removeAttribute("value");
  for (const id of ["count", "document-error", "warnings"]) element(id).replaceChildren();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  clear();
  running = new AbortController();
  const { signal } = running;
  element("working").hidden = false;
  const problem = await translate(element("file").files[0], signal).then(() => "", (error) => error.message);
  if (signal.aborted) return;
  element("document-error").textContent = problem;
  element("working").hidden = true;
});
element("stop").addEventListener("click", clear);
element("file").addEventListener("change", clear);
element("document-model").addEventListener("change", offerLanguages);
document.addEventListener("models", ({ detail }) => {
  models = detail.models;
  mostBytes = Number(detail.limits.messageBytes);
  offer(element("document-model"), models.map((model) => model.name), []);
  offerLanguages();
});
