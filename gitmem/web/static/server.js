// API calls, page refreshes and toasts. Only the server makes HTML; scripts set plain text.

export async function call(method, url, body) {
  const headers = { "Content-Type": "application/json", "Gitmem-Page": "1" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is gitmem serve still running?");
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const { message, hint, code, field } = reply.error ?? { message: response.statusText, hint: "" };
  throw Object.assign(new Error(`${message[0].toUpperCase()}${message.slice(1)}. ${hint}`), { code, field });
}

const pending = new Map();

// Replaces the page's regions with those of a fresh rendering. A later request wins.
export async function refresh(part = "") {
  const url = new URL(location);
  if (part) url.searchParams.set("part", part);
  pending.get(part)?.abort();
  const { signal } = pending.set(part, new AbortController()).get(part);
  try {
    const response = await fetch(url, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) throw new Error(page.querySelector(".empty").textContent);
    page.querySelectorAll("[data-region]").forEach(replace);
    document.dispatchEvent(new Event("refreshed"));
  } catch (error) {
    if (!signal.aborted) toast(error.message, true);
  }
}

function replace(fresh) {
  const old = document.getElementById(fresh.id);
  // Skip a region with an open dialog, to keep what is typed.
  if (!old || old.querySelector("dialog[open]")) return;
  const next = old.contains(document.activeElement) ? nextFocus(old, fresh) : null;
  const { scrollTop } = old;
  old.replaceWith(fresh);
  fresh.scrollTop = scrollTop;
  next?.focus({ preventScroll: true });
}

// Picks what to focus after a refresh. Never a different action, which a second Enter would run.
function nextFocus(old, fresh) {
  const focused = document.activeElement;
  const stops = (region) => [...region.querySelectorAll("a, button, input")];
  const nameOf = (stop) => [stop.dataset.call, stop.dataset.body, stop.href, stop.value || stop.textContent].join();
  const sectionOf = (stop) => stop.closest("section[id]")?.id;
  const same = stops(fresh).find((stop) => nameOf(stop) === nameOf(focused) && sectionOf(stop) === sectionOf(focused));
  const inPlace = stops(fresh)[stops(old).indexOf(focused)];
  if (same) return same;
  if (focused.matches("a") && inPlace?.matches("a")) return inPlace;
  const around = fresh.querySelector(`#${sectionOf(focused) ?? fresh.id}`) ?? fresh;
  around.tabIndex = -1;
  return around;
}

let timer;

export function toast(text, isError = false, button = null) {
  const box = document.getElementById("toast");
  box.textContent = text;
  if (button) box.append(button);
  box.classList.toggle("fault", isError);
  clearTimeout(timer);
  timer = setTimeout(() => (box.textContent = ""), isError || button || text.length > 120 ? 15000 : 6000);
}

export function firstFew(items) {
  return [...items.slice(0, 3), ...(items.length > 3 ? [`and ${items.length - 3} more`] : [])].join("; ");
}

// Lists all that a promotion moved, which may be more than was asked for.
function moves({ promoted, demoted, summaries }) {
  if (!summaries) return [];
  const listed = (what, ids) => ids.length && `${what}: ${firstFew(ids.map((id) => `“${summaries[id] || id}”`))}.`;
  return [listed("Promoted", promoted), listed("Taken out", demoted)];
}

// Shows a toast that says whether a commit was made.
export function report(done, reply, isError = false, button = null) {
  const { commit, reason, pending: isPending } = reply.write ?? reply;
  const saved = commit ? `Committed as ${commit.slice(0, 7)}.` : "";
  const unsaved = !commit && reason ? `${isPending ? "Not committed yet" : "No commit"}: ${reason}.` : "";
  toast([done, ...moves(reply), saved, unsaved, ...(reply.notices ?? [])].filter(Boolean).join(" "), isError, button);
}
