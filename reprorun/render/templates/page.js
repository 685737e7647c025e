"use strict";
// The page reads whole without this script, so its controls stay hidden until it runs.
const byId = (id) => document.getElementById(id);

byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
});

function openCell(hash) {
  const details = byId(hash.slice(1));
  if (details instanceof HTMLDetailsElement) {
    details.open = true;
    // Following the link clears the focus, so it is moved afterwards.
    setTimeout(() => details.querySelector("summary").focus());
  }
}
openCell(location.hash);
addEventListener("hashchange", () => openCell(location.hash));
addEventListener("click", (event) => openCell(event.target.closest('a[href^="#"]')?.hash ?? ""));

if (byId("tools")) {
  const filter = byId("filter");
  const rows = [...document.querySelectorAll("#grid tbody tr")].map((row) => {
    const fields = [...row.cells].filter((field) => !field.querySelector("svg"));
    return { row, text: fields.map((field) => field.textContent).join(" ").toLowerCase() };
  });
  const update = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const { row, text } of rows) {
      const quiet = byId("notable").checked && !row.classList.contains("notable");
      row.hidden = quiet || !words.every((word) => text.includes(word));
    }
    byId("shown").value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length} rows`;
  };
  byId("tools").hidden = false;
  byId("tools").addEventListener("input", update);
  update();
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filter) {
      event.preventDefault();
      filter.focus();
    }
  });
}
