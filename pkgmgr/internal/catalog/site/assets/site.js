"use strict";

const getElement = (id) => document.getElementById(id);
const searchInput = getElement("q");

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && searchInput && event.target !== searchInput && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    searchInput.focus();
    searchInput.select();
  }
});

getElement("copy")?.addEventListener("click", async ({ target: button }) => {
  let copied = true;
  try {
    await navigator.clipboard.writeText(getElement("install").textContent);
  } catch {
    // A page served over plain HTTP has no clipboard API.
    getSelection().selectAllChildren(getElement("install"));
    copied = document.execCommand("copy");
  }
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

// A link to a prompt, a file or a version expands it.
function expandTarget() {
  const target = document.querySelector(":target:not(main)");
  const details = target?.closest("details") ?? target?.querySelector("details");
  if (details) details.open = true;
}
addEventListener("hashchange", expandTarget);
addEventListener("load", expandTarget);

// scoreMatch and scoreEntry use the same ranking as `prompts search`.
function scoreMatch(text, term) {
  if (text === term) return 4;
  if (term.length > 3) term = term.replace(/s$/, "");
  const isWordBoundary = (i) => !(text[i] >= "a" && text[i] <= "z");
  let bestScore = 0;
  for (let offset = text.indexOf(term); offset >= 0; offset = text.indexOf(term, offset + 1)) {
    const end = offset + term.length;
    if (!isWordBoundary(offset - 1)) bestScore = Math.max(bestScore, term.length > 3 ? 1 : 0);
    else if (isWordBoundary(end) || (text[end] === "s" && isWordBoundary(end + 1))) return 3;
    else bestScore = 2;
  }
  return bestScore;
}

function scoreEntry(entry, terms) {
  const hit = { entry, score: 0, prompts: new Set() };
  for (const term of terms) {
    let bestScore = Math.max(16 * scoreMatch(entry.baseName, term), 8 * scoreMatch(entry.name, term), 6 * scoreMatch(entry.keywords, term), 3 * scoreMatch(entry.description, term));
    for (const prompt of entry.prompts) {
      const promptScore = Math.max(4 * scoreMatch(prompt.shortName, term), scoreMatch(prompt.description, term));
      if (promptScore > 0) hit.prompts.add(prompt.name);
      bestScore = Math.max(bestScore, promptScore);
    }
    if (bestScore === 0) return null;
    hit.score += bestScore;
  }
  return hit;
}

function readEntry(item) {
  const getLowerCaseText = (node) => node.textContent.toLowerCase();
  const name = getLowerCaseText(item.querySelector("a"));
  const baseName = name.split("/")[1];
  const prompts = item.dataset.prompts.split("\n").filter(Boolean).map((line) => {
    const [name, description] = line.split("\t");
    return { name, shortName: name.replace(baseName + "_", ""), description: description.toLowerCase() };
  });
  const keywords = Array.from(item.querySelectorAll(".keywords li"), getLowerCaseText).join(" ");
  return { item, name, baseName, keywords, description: getLowerCaseText(item.querySelector("p")), prompts };
}

// renderHit returns a hit's list item, with links to the matching prompts.
function renderHit({ entry: { item }, prompts }) {
  item.querySelector(".matches")?.remove();
  if (prompts.size > 0) {
    const page = item.querySelector("a").getAttribute("href");
    const matches = Object.assign(document.createElement("div"), { className: "matches" });
    for (const name of [...prompts].slice(0, 3)) {
      matches.append(Object.assign(document.createElement("a"), { href: `${page}#prompt-${name}`, textContent: name }));
    }
    item.querySelector("p").after(matches);
  }
  return item;
}

function startSearch(list) {
  const pageSize = 120; // laying out thousands of items on each keystroke is slow
  const entries = Array.from(list.children, readEntry);
  const showMoreButton = getElement("show-more");
  let hits = [];

  function showNextPage() {
    const items = hits.slice(list.children.length, list.children.length + pageSize).map(renderHit);
    list.append(...items);
    showMoreButton.hidden = list.children.length === hits.length;
    return items[0];
  }

  function runSearch() {
    const terms = searchInput.value.toLowerCase().split(/\s+/).filter(Boolean);
    hits = entries.map((entry) => scoreEntry(entry, terms)).filter(Boolean).sort((a, b) => b.score - a.score);
    list.replaceChildren();
    showNextPage();
    getElement("no-results").hidden = hits.length > 0;
    getElement("status").textContent = `${terms.length ? hits.length + " of " : ""}${entries.length} package${entries.length === 1 ? "" : "s"}`;
  }

  const focusItem = (item) => item?.querySelector("a").focus();
  showMoreButton.addEventListener("click", () => focusItem(showNextPage()));
  searchInput.addEventListener("input", () => {
    runSearch();
    history.replaceState(null, "", searchInput.value ? "?" + new URLSearchParams({ q: searchInput.value }) : location.pathname);
  });
  searchInput.form.addEventListener("submit", (event) => {
    event.preventDefault();
    focusItem(list.firstElementChild);
  });
  document.addEventListener("keydown", (event) => {
    const item = event.target.closest("#packages > li");
    if (event.key === "ArrowDown" && (item || event.target === searchInput)) focusItem(item ? item.nextElementSibling : list.firstElementChild);
    else if (event.key === "ArrowUp" && item?.previousElementSibling) focusItem(item.previousElementSibling);
    else if (event.key === "ArrowUp" && item) searchInput.focus();
    else return;
    event.preventDefault();
  });
  searchInput.value = new URLSearchParams(location.search).get("q") ?? "";
  runSearch();
}

if (getElement("packages")) startSearch(getElement("packages"));
