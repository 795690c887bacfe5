// The forms in dialogs. What is typed is kept, for as long as the tab lives, until it is saved or cancelled.

import { element, report } from "./messages.js";
import { call, refresh } from "./server.js";

const inputsOf = (form) => [...form.querySelectorAll("[name]")];
const labelOf = (input) => input.labels[0].firstChild.textContent;
const isChanged = (input) => (input.options ? !input.selectedOptions[0].defaultSelected : input.value !== input.defaultValue);
const draftName = (form) => `draft ${form.dataset.call} ${form.dataset.name ?? ""}`;

// The body has the version that the text was typed over, so a draft cannot undo a later edit unseen.
function keepDraft(form) {
  const values = inputsOf(form).filter(isChanged).map((input) => [input.name, input.value]);
  if (values.length) sessionStorage.setItem(draftName(form), JSON.stringify({ values, body: form.dataset.body }));
  else sessionStorage.removeItem(draftName(form));
}

function open(dialog) {
  const form = dialog.querySelector("form");
  const draft = JSON.parse(sessionStorage.getItem(draftName(form)));
  for (const [name, value] of draft?.values ?? []) form.elements[name].value = value;
  if (draft) form.dataset.body = draft.body;
  form.querySelector(".kept").hidden = !draft;
  showLessonFields(form);
  dialog.showModal();
}

function discard(form) {
  sessionStorage.removeItem(draftName(form));
  form.reset();
  form.closest("dialog").close();
}

function showLessonFields(form) {
  const fields = form.querySelector(".lesson");
  if (fields) fields.hidden = fields.disabled = form.elements.type.value !== "lesson";
}

function valueOf({ value, dataset }) {
  // A glob may have a comma in its braces.
  const items = "lines" in dataset ? value.split("\n") : (value.match(/(?:\{[^{}]*\}|[^,])+/g) ?? []);
  return "list" in dataset || "lines" in dataset ? items.map((item) => item.trim()).filter(Boolean) : value;
}

// Returns only the changed fields, so that saving never rewrites the others.
function changedFields(form) {
  const fields = {};
  for (const input of inputsOf(form)) {
    if (input.matches(":disabled") || !(isChanged(input) || "always" in input.dataset)) continue;
    const [name, inner] = input.name.split(".");
    fields[name] = inner ? { ...fields[name], [inner]: valueOf(input) } : valueOf(input);
  }
  return fields;
}

async function save(form, more = {}) {
  const button = form.querySelector(".primary");
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const [method, url] = form.dataset.call.split(" ");
  try {
    const reply = await call(method, url, { ...JSON.parse(form.dataset.body), ...changedFields(form), ...form.newer, ...more });
    if (reply.write?.status === "duplicate") return showKnown(form, reply);
    discard(form);
    document.dispatchEvent(new CustomEvent("saved", { detail: { reply, source: form } }));
    await refresh();
    report(form.dataset.done, reply);
  } catch (error) {
    const theirs = error.code === "conflict" && method === "PATCH" && (await call("GET", url).catch(() => null));
    if (theirs) showConflict(form, theirs);
    else showError(form, error);
  } finally {
    button.ariaBusy = null;
  }
}

function explain(form, fault, ...help) {
  form.querySelector(".fault").textContent = fault;
  form.querySelector(".help").replaceChildren(...help);
}

function showError(form, error) {
  const input = form.elements[error.field];
  // Name the field by its label, not by its name in the API.
  explain(form, error.message.replace(/^[\w.]+(?=:)/, (name) => (input ? labelOf(input) : name)));
  input?.focus();
}

function showKnown(form, known) {
  const url = new URL(location);
  url.searchParams.set("id", known.id);
  const anyway = element("button", "Add it anyway", { type: "button", className: "link" });
  anyway.addEventListener("click", () => save(form, { allowDuplicate: true }));
  const state = known.status === "active" ? "This is known already" : "This was known, and has been retired";
  explain(form, `${state}, so nothing was added.`, element("a", known.summary, { href: url }), " ", anyway);
}

// Shows what the other edit changed. Saving again then replaces only the fields that were typed in.
function showConflict(form, theirs) {
  const list = element("dl", "", { className: "fields" });
  for (const input of inputsOf(form).filter((one) => !one.matches(":disabled"))) {
    const value = input.name.split(".").reduce((fields, name) => fields?.[name], theirs) ?? "";
    const text = Array.isArray(value) ? value.join("lines" in input.dataset ? "\n" : ", ") : value;
    if (text.replaceAll("\r", "").trim() !== input.value.trim()) list.append(element("dt", labelOf(input)), element("dd", text || "(empty)"));
  }
  form.newer = { version: theirs.version };
  form.querySelector(".primary").textContent = "Save mine anyway";
  explain(form, "Someone has changed this since you opened it, so nothing was saved. Yours is above, and this is theirs:", list);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.open) open(document.getElementById(button.dataset.open));
  if (button && "close" in button.dataset) discard(button.form);
});

document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.dataset.call) return;
  showLessonFields(form);
  keepDraft(form);
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.call) return;
  event.preventDefault();
  save(event.target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form?.dataset.call) event.target.form.requestSubmit();
});

document.addEventListener(
  "close",
  ({ target }) => {
    const form = target.querySelector("form[data-call]");
    if (!form) return;
    if (form.newer || !form.querySelector(".kept").hidden) refresh();
    const button = form.querySelector(".primary");
    button.textContent = button.dataset.label;
    form.newer = null;
    explain(form, "");
  },
  true,
);
