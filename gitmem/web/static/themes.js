// Puts a link to a theme's new page where the theme was, so that the reader keeps their place.

import { element } from "./messages.js";

const panel = () => document.getElementById("emerging");
const written = [];

document.addEventListener("saved", ({ detail: { reply, source } }) => {
  const place = [...panel().querySelectorAll(".theme")].indexOf(source.closest(".theme"));
  const [slug] = reply.created ?? [];
  if (place < 0 || !slug) return;
  const row = element("div", "", { className: "theme" });
  const href = panel().dataset.pages.replace("SLUG", encodeURIComponent(slug));
  row.append(element("a", reply.titles[slug], { href }), element("span", "has a page now", { className: "mark good" }));
  written.push({ place, row });
  document.addEventListener("refreshed", () => row.firstChild.focus(), { once: true });
});

document.addEventListener("refreshed", () => {
  for (const { place, row } of written.toSorted((one, other) => one.place - other.place)) {
    (panel().querySelectorAll(".theme")[place - 1] ?? panel().firstElementChild).after(row);
  }
});
