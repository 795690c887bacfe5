// API calls and page refreshes. Only the server makes HTML; scripts set plain text.

import { toast } from "./messages.js";

const STOPPED = "The server does not answer. Start gitmem serve again, and open the link that it prints. This tab then works again.";
const RESTARTED = "The server has been restarted. Open the link that it printed, then come back and try again.";

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(STOPPED);
  });
  if (response.status === 401) throw new Error(RESTARTED);
  return response;
}

export async function call(method, url, body) {
  const headers = { "Content-Type": "application/json", "Gitmem-Page": "1" };
  const response = await ask(url, { method, headers, body: JSON.stringify(body) });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const { message, hint, code, field } = reply.error ?? { message: response.statusText, hint: "" };
  throw Object.assign(new Error(`${message[0].toUpperCase()}${message.slice(1)}. ${hint}`.trim()), { code, field });
}

const pending = new Map();

// Replaces the page's regions with those of a fresh rendering. A later request wins.
export function refresh(part = "") {
  cancelRefresh(part);
  const controller = new AbortController();
  const done = load(part, controller.signal).finally(() => controller.signal.aborted || pending.delete(part));
  pending.set(part, { controller, done });
  return done;
}

export function cancelRefresh(part) {
  pending.get(part)?.controller.abort();
  pending.delete(part);
}

// Waits until a part shows what was last asked for.
export async function refreshed(part) {
  while (pending.has(part)) await pending.get(part).done;
}

async function load(part, signal) {
  const url = new URL(location);
  const { search } = url;
  if (part) url.searchParams.set("part", part);
  try {
    const response = await ask(url, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) throw new Error(page.querySelector(".empty").textContent);
    // The whole page, as it was before the user moved on, would bring back the previous learning.
    if (!part && location.search !== search) return await load(part, signal);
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
  const scrolled = [old, ...old.querySelectorAll("section[id]")].map(({ id, scrollTop }) => [id, scrollTop]);
  old.replaceWith(fresh);
  for (const [id, scrollTop] of scrolled) Object.assign(document.getElementById(id) ?? {}, { scrollTop });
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
