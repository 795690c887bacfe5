// The inbox. A decided draft leaves at once, and the requests follow one at a time, in order.

import { confirm, report, toast } from "./messages.js";
import { call, refresh } from "./server.js";

const main = document.getElementById("main");
const undoButton = document.getElementById("undo");
const drafts = () => [...main.querySelectorAll(".draft:not([hidden])")];
const current = () => drafts().find((draft) => draft.ariaCurrent);
const DONE = { accept: "Accepted.", dismiss: "Dismissed." };
const decided = [];
let queue = Promise.resolve();
let unsent = 0;

function select(draft, takeFocus = true) {
  for (const other of main.querySelectorAll(".draft")) other.ariaCurrent = other === draft ? "true" : null;
  if (!takeFocus) return;
  (draft ?? document.getElementById("clear")).focus({ preventScroll: true });
  draft?.scrollIntoView({ block: "nearest" });
}

function setHidden(draft, hidden) {
  const place = drafts().indexOf(draft);
  draft.hidden = hidden;
  document.getElementById("clear").hidden = drafts().length > 0;
  undoButton.disabled = !decided.length;
  const count = document.getElementById("inbox-count");
  if (count && !("all" in main.dataset)) count.textContent = drafts().length || "";
  select(hidden ? (drafts()[place] ?? drafts().at(-1)) : draft);
}

function send(url, body, done, onFailure) {
  unsent += 1;
  queue = queue
    .then(() => call("POST", url, body))
    .then((reply) => report(done, reply))
    .catch((error) => {
      onFailure();
      toast(error.message, true);
    })
    .finally(() => --unsent || refresh("status"));
}

function remove(draft) {
  if (!("final" in draft.dataset)) decided.push(draft);
  setHidden(draft, true);
}

function putBack(draft) {
  if (decided.includes(draft)) decided.splice(decided.indexOf(draft), 1);
  setHidden(draft, false);
}

async function decide(draft, decision) {
  if ("final" in draft.dataset) {
    const question = decision === "accept" ? "Restore this learning on the present branch?" : "Delete the only copy of this learning?";
    if (!(await confirm(question, decision === "accept" ? "Restore" : "Delete"))) return;
  }
  remove(draft);
  send(main.dataset[decision], { keys: [draft.dataset.key] }, DONE[decision], () => putBack(draft));
}

undoButton.addEventListener("click", () => {
  const draft = decided.at(-1);
  putBack(draft);
  send(main.dataset.undo, { key: draft.dataset.key }, "It is back in the inbox.", () => setHidden(draft, true));
});

main.addEventListener("click", ({ target, detail: clicks }) => {
  const draft = target.closest(".draft:not([hidden])");
  if (draft) select(draft, false);
  // The second half of a double click would land on the next draft's button.
  if (draft && target.dataset.decide && clicks < 2) decide(draft, target.dataset.decide);
});

main.addEventListener("focusin", ({ target }) => target.closest(".draft") && select(target.closest(".draft"), false));
document.addEventListener("saved", ({ detail: { source } }) => source.closest(".draft") && remove(source.closest(".draft")));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, select") || !current()) return;
  const step = { j: 1, k: -1 }[event.key];
  const decision = { a: "accept", d: "dismiss" }[event.key];
  if (step) select(drafts()[drafts().indexOf(current()) + step] ?? current());
  else if (decision && !event.repeat) decide(current(), decision);
  else if (event.key === "e") current().querySelector("[data-open]").click();
  else return;
  event.preventDefault();
});

addEventListener("beforeunload", (event) => unsent && event.preventDefault());

const linked = drafts().find((draft) => `#${draft.dataset.key}` === location.hash);
if (linked) select(linked);
