// The memory page: search as you type, the inspector, and import. Its state is in the address.

import { element, toast, whereSaved } from "./messages.js";
import { call, cancelRefresh, refresh } from "./server.js";

const TYPING_PAUSE = 120;
const LARGEST_UPLOAD = 7 * 2 ** 20;
const main = document.getElementById("main");
const filters = document.getElementById("filters");
const search = document.getElementById("search");
const picker = document.getElementById("files");
const rows = () => [...document.querySelectorAll("#list .row")];

const inspector = () => document.getElementById("inspector");
const inspected = () => new URL(location).searchParams.get("id");

function withParameter(name, value) {
  const url = new URL(location);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  return url;
}

function setParameter(name, value) {
  history.replaceState(history.state, "", withParameter(name, value));
}

async function applyFilters() {
  const id = inspected();
  const given = [...new FormData(filters)].filter(([, value]) => value);
  history.replaceState(null, "", `/memory?${new URLSearchParams(given)}`);
  setParameter("id", id);
  await refresh("list");
  document.getElementById("list").scrollTop = 0;
}

// Opening the inspector is a step in the history, so that Back returns to the list.
function inspect(id, takeFocus = false) {
  if (!id && history.state?.opened) return history.back();
  if (id && !inspected()) history.pushState({ opened: true }, "", withParameter("id", id));
  else setParameter("id", id);
  return showInspected(takeFocus);
}

async function showInspected(takeFocus) {
  const id = inspected();
  const before = rows().find((row) => row.ariaCurrent);
  for (const row of rows()) row.ariaCurrent = id && row.dataset.id === id ? "true" : null;
  // Until it is replaced, its buttons would act on the previous learning.
  Object.assign(inspector(), { inert: true }, id ? {} : { hidden: true });
  if (!id) before?.focus();
  await refresh("inspector");
  inspector().scrollTop = 0;
  if (id && takeFocus && id === inspected()) inspector().focus();
}

function followAddress() {
  const { searchParams } = new URL(location);
  const shown = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  const differs = (name) => String(searchParams.getAll(name).sort()) !== String(shown.getAll(name).sort());
  if (["q", "type", "tier", "since", "status"].some(differs)) location.reload();
  else showInspected(false);
}

function move(step) {
  const all = rows();
  const focused = all.indexOf(document.activeElement);
  const from = focused < 0 && document.activeElement !== search ? all.findIndex((row) => row.ariaCurrent) : focused;
  const next = all[from + step];
  (next ?? (step < 0 ? search : null))?.focus();
  if (next?.dataset.id && inspected()) inspect(next.dataset.id);
}

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

// The result stays until it is closed, as the user will want to mend the records that it names.
function showImport(reply) {
  const panel = document.getElementById("imported");
  const place = (finding) => [finding.path, finding.line].filter(Boolean).join(":");
  const lines = [
    ...reply.files.filter((file) => file.passed_over).map((file) => `${file.path} was passed over: ${file.passed_over}.`),
    ...reply.findings.map((finding) => `${[place(finding), finding.field, finding.message].filter(Boolean).join(": ")}.`),
    ...reply.pages.map((path) => `Wrote the wiki page ${path}.`),
    ...(reply.notices ?? []),
  ];
  const counts = `Imported ${reply.imported}; ${reply.duplicates} known already, ${reply.failed} failed. ${whereSaved(reply)}`;
  panel.querySelector("b").textContent = counts;
  panel.querySelector("ul").replaceChildren(...lines.map((line) => element("li", line)));
  panel.hidden = !lines.length;
  toast(counts, reply.failed > 0);
}

async function importFiles(files) {
  try {
    const endings = picker.accept.split(",");
    const other = files.find((file) => !endings.some((ending) => file.name.toLowerCase().endsWith(ending)));
    if (other) throw new Error(`${other.name} is not Markdown, text, JSON, YAML or CSV. Nothing was imported.`);
    if (files.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD) {
      throw new Error("That is more than the 7 MiB that this page takes. Split it, or import it from a terminal.");
    }
    toast("Importing…");
    const reply = await call("POST", main.dataset.import, { files: await Promise.all(files.map(encoded)) });
    await refresh();
    showImport(reply);
  } catch (error) {
    toast(error.message, true);
  }
}

let pause;
filters.addEventListener("input", () => {
  clearTimeout(pause);
  // Its chips would replace those that were just clicked.
  cancelRefresh("list");
  pause = setTimeout(applyFilters, TYPING_PAUSE);
});
filters.addEventListener("submit", (event) => event.preventDefault());

main.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-id], a[data-shown]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("id" in link.dataset) return inspect(link.dataset.id, event.detail === 0);
  setParameter("shown", link.dataset.shown);
  refresh("list");
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, select")) return;
  const isTyping = event.target === search;
  const arrows = event.target.closest("#inspector") ? {} : { ArrowDown: 1, ArrowUp: -1 };
  const row = event.target.closest(".row[data-id]");
  if (event.key === "e" && row && row.dataset.id !== inspected()) inspect(row.dataset.id);
  const step = { ...arrows, ...(isTyping ? {} : { j: 1, k: -1 }) }[event.key];
  if (!step) return;
  event.preventDefault();
  move(step);
}, true);

document.addEventListener("saved", ({ detail: { reply } }) => {
  if (reply.write?.status === "recorded") setParameter("id", reply.id);
  if (reply.held_by) setParameter("id", null);
});

addEventListener("popstate", followAddress);
document.querySelector("#imported button").addEventListener("click", () => (document.getElementById("imported").hidden = true));
document.getElementById("import").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => importFiles([...picker.files]).then(() => (picker.value = "")));

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    main.classList.toggle("dropping", name === "dragover");
    if (name === "drop") importFiles([...event.dataTransfer.files]);
  });
}
