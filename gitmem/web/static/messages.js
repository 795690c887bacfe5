// What the user is told after an action, and the question before one that cannot be undone.

let timer;

export function element(tag, textContent, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent }, properties);
}

export function toast(text, isError = false, button = null) {
  const box = document.getElementById("toast");
  box.textContent = text;
  if (button) box.append(button);
  box.classList.toggle("fault", isError);
  clearTimeout(timer);
  timer = setTimeout(() => (box.textContent = ""), isError || button || text.length > 120 ? 15000 : 6000);
}

// Resolves to whether the user chose the button with this label.
export function confirm(question, label) {
  const dialog = document.getElementById("ask");
  document.getElementById("question").textContent = question;
  dialog.querySelector(".primary").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

function firstFew(items) {
  const quoted = items.slice(0, 3).map((item) => `“${item}”`);
  return [...quoted, ...(items.length > 3 ? [`and ${items.length - 3} more`] : [])].join("; ");
}

// Says what happened. `done` is the button's own message, which holds unless the reply says otherwise.
function outcome(done, reply, body) {
  if (reply.repeat) return "You had given this answer already. It counts once a day.";
  if (reply.write?.status === "unchanged") return "Nothing was changed.";
  if (reply.pruned) return reply.pruned.length ? `Retired ${reply.pruned.length}.` : "Nothing was retired.";
  if (reply.held_by?.length) return `${done} Git's history still has its text${reply.is_pushed ? ", also on the remote" : ""}.`;
  if (reply.changed?.length && reply.slug && done.startsWith("Marked")) return "It stays flagged: re-synthesize it first.";
  if (body.unpin?.some((id) => reply.current?.includes(id))) return `${done} Its impact keeps it in the instruction files.`;
  if (!reply.titles) return done;
  const [created, updated] = [reply.created, reply.updated].map((slugs) => slugs.map((slug) => reply.titles[slug]));
  if (created.length) return `Wrote the page${created.length > 1 ? "s" : ""} ${firstFew(created)}.`;
  if (updated.length) return `Updated ${firstFew(updated)}.`;
  return reply.has_material ? "No page changed." : "There is no source material yet. Start with one of the emerging themes.";
}

// Lists all that a promotion moved, which may be more than was asked for.
function moves({ promoted, demoted, summaries }) {
  if (!summaries || !promoted) return [];
  const listed = (what, ids) => ids.length && `${what}: ${firstFew(ids.map((id) => summaries[id] || "a deleted learning"))}.`;
  return [listed("Promoted", promoted), listed("Taken out", demoted)];
}

export function whereSaved(reply) {
  const { commit, reason, pending, tier, tier_reason: why } = reply.write ?? reply;
  if (tier === "user") return `It is in your user tier, outside this project${why ? `, because ${why}` : ""}.`;
  if (commit) return `Committed as ${commit.slice(0, 7)}.`;
  if (/propose/.test(reason)) return "It waits for this clone's next pull request.";
  const plain = reason?.replaceAll("`", "");
  if (pending) return `Not committed yet: ${plain}.`;
  return !reason || /^(nothing|no page|there was nothing)/.test(reason) ? "" : `No commit: ${plain}.`;
}

export function report(done, reply, body = {}, button = null) {
  const parts = [outcome(done, reply, body), ...moves(reply), whereSaved(reply), ...(reply.notices ?? [])];
  toast(parts.filter(Boolean).join(" "), false, button);
}
