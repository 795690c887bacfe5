// Talking to the server. All HTML comes from there; text is only ever set as text.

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
  } catch (error) {
    if (!signal.aborted) toast(error.message, true);
  }
}

function replace(fresh) {
  const old = document.getElementById(fresh.id);
  // What someone is typing must not be lost.
  if (!old || old.querySelector("dialog[open]")) return;
  const stops = (region) => [...region.querySelectorAll("a, button, input")];
  const focused = stops(old).indexOf(document.activeElement);
  const { scrollTop } = old;
  old.replaceWith(fresh);
  fresh.scrollTop = scrollTop;
  stops(fresh)[focused]?.focus({ preventScroll: true });
}

let timer;

export function toast(text, isFault = false) {
  const box = document.getElementById("toast");
  box.textContent = text;
  box.classList.toggle("fault", isFault);
  clearTimeout(timer);
  timer = setTimeout(() => (box.textContent = ""), isFault ? 15000 : 6000);
}

// The message, and always whether a commit was made.
export function report(done, reply, isFault = false) {
  const { commit, reason, pending: isPending } = reply.write ?? reply;
  const saved = commit ? `Committed as ${commit.slice(0, 7)}.` : "";
  const unsaved = !commit && reason ? `${isPending ? "Not committed yet" : "No commit"}: ${reason}.` : "";
  toast([done, saved, unsaved, ...(reply.notices ?? [])].filter(Boolean).join(" "), isFault);
}
