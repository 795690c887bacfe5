// Handlers for every page: buttons with a data-call route, and shortcut keys.

import "./forms.js";
import { confirm, element, report, toast } from "./messages.js";
import { call, refresh, refreshed } from "./server.js";

async function run(button) {
  const { dataset } = button;
  if (button.ariaBusy || (dataset.ask && !(await confirm(dataset.ask, button.textContent)))) return;
  const body = JSON.parse(dataset.body ?? "{}");
  button.ariaBusy = "true";
  try {
    const reply = await call(...dataset.call.split(" "), body);
    document.dispatchEvent(new CustomEvent("saved", { detail: { reply, source: button } }));
    await refresh();
    report(dataset.done, reply, body, undoButton(dataset.undo, reply));
    followInstallation();
  } catch (error) {
    const isOutdated = ["conflict", "not_found"].includes(error.code);
    if (isOutdated) await refresh();
    toast(isOutdated ? `${error.message.split(". ")[0].replace(/^\w+: /, "")}. Nothing was done, and the page now shows how things are.` : error.message, true);
  } finally {
    button.ariaBusy = null;
  }
}

// A `version` of true in the body stands for that of the reply.
function undoButton(undo, { version }) {
  if (!undo) return null;
  const [route, body] = JSON.parse(undo);
  const button = element("button", "Undo", { ariaKeyShortcuts: "u" });
  Object.assign(button.dataset, { call: route, body: JSON.stringify(body.version ? { ...body, version } : body), done: "Undone." });
  return button;
}

function followInstallation() {
  if (document.getElementById("status")?.dataset.model !== "installing") return;
  setTimeout(() => refresh().then(followInstallation), 2000);
}

document.addEventListener("click", ({ target, detail: clicks }) => {
  const button = target.closest("button");
  // The second half of a double click may land on the next row's button.
  if (button?.dataset.call && clicks < 2) run(button);
});

document.addEventListener("keydown", async (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.closest("dialog, select, textarea, input:not([type=checkbox])")) return;
  const keyed = () => [...document.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.ariaKeyShortcuts === key && one.checkVisibility());
  if (keyed() && !keyed().closest("[inert]")) event.preventDefault();
  // The inspector may still be loading the learning that the key is meant for.
  else await refreshed("inspector");
  if (keyed()?.closest("[inert]") !== null) return;
  keyed().focus();
  keyed().click();
});

// Another tab or the command line may have changed things meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || !document.getElementById("status") || refresh());

document.getElementById("project")?.addEventListener("change", ({ target }) => {
  location = `${target.dataset.section}?${new URLSearchParams({ project: target.value })}`;
});

followInstallation();
