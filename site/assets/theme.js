// What Material leaves out for keyboards and screen readers.
document.querySelector(".md-search")?.setAttribute("aria-label", "Search the site");

// Material takes its skip link from a page's Markdown headings, and a generated page has none.
if (!document.querySelector(".md-skip")) {
  Object.assign(document.querySelector(".md-content"), { id: "content", tabIndex: -1 });
  const skip = Object.assign(document.createElement("a"), { className: "md-skip", href: "#content", textContent: "Skip to content" });
  document.querySelector("[data-md-component=skip]").append(skip);
}

// On a phone, the menu and the search are out of the tab order until they open. These open them.
for (const [toggle, name] of [["__drawer", "Menu"], ["__search", "Open the search"]]) {
  const opener = document.querySelector(`.md-header__button[for=${toggle}]`);
  opener.tabIndex = 0;
  opener.title = name;
}

// A browser takes what lies under a sticky head to be in sight. This makes it heed the scroll margins.
addEventListener("focusin", ({ target }) => {
  if (target.matches(".lt :is(a, button):focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
});

// To Material's search, a word after a dash is one to leave out. Here it is a flag, and a page must hold
// all of its words. So Material reads `--dry-run` as "dry run" in quotes, while the field shows it as typed.
const typed = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
Object.defineProperty(document.querySelector(".md-search__input"), "value", {
  ...typed,
  get() {
    return typed.get.call(this).replace(/(?<=^|\s)-+(\w[\w-]*)/g, (_, flag) => `"${flag.split("-").join(" ").trim()}"`);
  },
});

// Material takes a code block out of the tab order again on a device that cannot hover.
function reachScrollingParts() {
  for (const part of document.querySelectorAll(".md-typeset__scrollwrap, .md-typeset pre > code")) {
    if (part.scrollWidth > part.clientWidth && !part.hasAttribute("tabindex")) part.tabIndex = 0;
  }
}
addEventListener("load", reachScrollingParts);
addEventListener("resize", reachScrollingParts);
new MutationObserver(reachScrollingParts).observe(document.body, { subtree: true, attributeFilter: ["tabindex"] });

// A page that is not in the nav, such as a submission's, still belongs to its suite's tab.
const suite = document.querySelector(".lt:not(.lt-home)")?.dataset.suite;
for (const tab of document.querySelectorAll(".md-tabs__item")) {
  if (tab.textContent.trim() === suite) tab.classList.add("md-tabs__item--active");
}
