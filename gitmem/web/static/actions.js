// Handlers for every page: buttons and forms with a data-call route, dialogs and shortcut keys.

import { call, refresh, report, toast } from "./server.js";

async function run(source, button, fields = {}) {
  const [method, url] = source.dataset.call.split(" ");
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    const reply = await call(method, url, { ...JSON.parse(source.dataset.body ?? "{}"), ...fields });
    if (source.matches("form")) {
      source.closest("dialog").close();
      source.reset();
    }
    document.dispatchEvent(new CustomEvent("saved", { detail: reply }));
    await refresh();
    const isKnown = reply.write?.status === "duplicate";
    report(isKnown ? "This is known already." : source.dataset.done, reply, false, undoButton(source, reply));
    followInstallation();
  } catch (error) {
    showError(source, error);
  } finally {
    button.ariaBusy = null;
  }
}

function undoButton({ dataset }, { version }) {
  if (!dataset.undo) return null;
  const button = Object.assign(document.createElement("button"), { textContent: "Undo", ariaKeyShortcuts: "u" });
  const body = JSON.stringify({ ...JSON.parse(dataset.undo), version });
  Object.assign(button.dataset, { call: dataset.call, body, done: "Undone." });
  return button;
}

function showError(source, error) {
  const place = source.querySelector(".fault");
  if (!place) return toast(error.message, true);
  const input = source.elements[error.field];
  // Name the field by its label, not by its name in the API.
  const label = input?.labels[0].firstChild.textContent;
  place.textContent =
    error.code === "conflict"
      ? "Someone has changed this since you opened it, so nothing was saved. Copy your text, then cancel to see theirs."
      : error.message.replace(/^[\w.]+(?=:)/, (name) => label ?? name);
  input?.focus();
}

// Returns only the changed fields, so that saving never rewrites the others.
function changedFields(form) {
  const fields = {};
  for (const input of form.querySelectorAll("[name]")) {
    const isSame = input.options ? input.selectedOptions[0].defaultSelected : input.value === input.defaultValue;
    if (isSame) continue;
    // A glob may have a comma in its braces.
    const items = input.value.match(/(?:\{[^{}]*\}|[^,])+/g) ?? [];
    const value = "list" in input.dataset ? items.map((item) => item.trim()).filter(Boolean) : input.value;
    const [name, inner] = input.name.split(".");
    fields[name] = inner ? { ...fields[name], [inner]: value } : value;
  }
  return fields;
}

function followInstallation() {
  if (document.getElementById("status")?.dataset.model !== "installing") return;
  setTimeout(() => refresh().then(followInstallation), 2000);
}

document.addEventListener("click", ({ target, detail: clicks }) => {
  const button = target.closest("button");
  // The second half of a double click may land on the next row's button.
  if (button?.dataset.call && clicks < 2) run(button, button);
  if (button?.dataset.open) document.getElementById(button.dataset.open).showModal();
  if (button && "close" in button.dataset) {
    button.form.reset();
    button.closest("dialog").close();
  }
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.call) return;
  event.preventDefault();
  run(event.target, event.target.querySelector(".primary"), changedFields(event.target));
});

document.addEventListener(
  "close",
  ({ target }) => {
    // Esc keeps a new learning's draft, but resets an edit to what is stored.
    if (target.id === "edit") target.querySelector("form").reset();
    const fault = target.querySelector(".fault");
    if (fault.textContent) refresh();
    fault.textContent = "";
  },
  true,
);

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && hasModifier) target.form?.requestSubmit();
  if (hasModifier || target.closest("dialog, select, textarea, input:not([type=checkbox])")) return;
  const keyed = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const element = keyed.find((one) => one.ariaKeyShortcuts === key && one.checkVisibility());
  if (!element) return;
  event.preventDefault();
  element.focus();
  element.click();
});

document.getElementById("project")?.addEventListener("change", ({ target }) => {
  location = `${target.dataset.section}?${new URLSearchParams({ project: target.value })}`;
});

followInstallation();
