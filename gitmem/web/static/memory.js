// The memory page: search as you type, the inspector, and import. Its state is in the address.

import { call, firstFew, refresh, report, toast } from "./server.js";

const TYPING_PAUSE = 120;
const LARGEST_UPLOAD = 7 * 2 ** 20;
const main = document.getElementById("main");
const filters = document.getElementById("filters");
const search = document.getElementById("search");
const picker = document.getElementById("files");
const rows = () => [...document.querySelectorAll("#list .row")];

function setParameter(name, value) {
  const url = new URL(location);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
}

async function applyFilters() {
  const id = new URL(location).searchParams.get("id");
  const given = [...new FormData(filters)].filter(([, value]) => value);
  history.replaceState(null, "", `/memory?${new URLSearchParams(given)}`);
  setParameter("id", id);
  await refresh("list");
  document.getElementById("list").scrollTop = 0;
}

async function inspect(id) {
  const before = rows().find((row) => row.ariaCurrent);
  setParameter("id", id);
  for (const row of rows()) row.ariaCurrent = id && row.dataset.id === id ? "true" : null;
  await refresh("inspector");
  document.getElementById("inspector").scrollTop = 0;
  if (!id) before?.focus();
}

function move(step) {
  const all = rows();
  const focused = all.indexOf(document.activeElement);
  const from = focused < 0 && document.activeElement !== search ? all.findIndex((row) => row.ariaCurrent) : focused;
  const next = all[from + step];
  (next ?? (step < 0 ? search : null))?.focus();
  if (next?.dataset.id && !document.getElementById("inspector").hidden) inspect(next.dataset.id);
}

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

async function importFiles(files) {
  try {
    const endings = picker.accept.split(",");
    const other = files.find((file) => !endings.some((ending) => file.name.toLowerCase().endsWith(ending)));
    if (other) throw new Error(`${other.name} is not Markdown, text, JSON, YAML or CSV. Nothing was imported.`);
    if (files.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD) {
      throw new Error("That is more than 7 MiB. gitmem import takes larger files.");
    }
    toast("Importing…");
    const reply = await call("POST", main.dataset.import, { files: await Promise.all(files.map(encoded)) });
    await refresh();
    const place = (finding) => [finding.path, finding.line].filter(Boolean).join(":");
    const faults = reply.findings.map((f) => [place(f), f.field, f.message].filter(Boolean).join(": "));
    const left = reply.files.filter((f) => f.passed_over).map((f) => `${f.path} was passed over: ${f.passed_over}`);
    const pages = reply.pages.map((path) => `Wrote the wiki page ${path}`);
    const counts = `Imported ${reply.imported}; ${reply.duplicates} known already, ${reply.failed} failed.`;
    const details = [left, faults, pages].filter((list) => list.length).map((list) => `${firstFew(list)}.`);
    report([counts, ...details].join(" "), reply, reply.failed > 0 || left.length > 0);
  } catch (error) {
    toast(error.message, true);
  }
}

let pause;
filters.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(applyFilters, TYPING_PAUSE);
});
filters.addEventListener("submit", (event) => event.preventDefault());

main.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-id], a[data-shown]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("id" in link.dataset) return inspect(link.dataset.id);
  setParameter("shown", link.dataset.shown);
  refresh("list");
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, select")) return;
  const isTyping = event.target === search;
  const arrows = event.target.closest("#inspector") ? {} : { ArrowDown: 1, ArrowUp: -1 };
  const step = { ...arrows, ...(isTyping ? {} : { j: 1, k: -1 }) }[event.key];
  if (!step) return;
  event.preventDefault();
  move(step);
});

document.addEventListener("saved", ({ detail }) => {
  if (["recorded", "duplicate"].includes(detail.write?.status)) setParameter("id", detail.id);
});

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
