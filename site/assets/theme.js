// What Material leaves out for keyboards and screen readers.
document.querySelector(".md-search")?.setAttribute("aria-label", "Search the docs");

// To Material's search, a word after a dash is one to leave out. Here it is a flag.
addEventListener("input", ({ target }) => {
  if (target.matches(".md-search__input") && /(^|\s)-+\w/.test(target.value)) {
    target.value = target.value.replace(/(^|\s)-+(?=\w)/g, "$1");
  }
}, true);

function reachScrollingParts() {
  for (const part of document.querySelectorAll(".md-typeset__scrollwrap, .md-typeset pre > code")) {
    if (part.scrollWidth > part.clientWidth) part.tabIndex = 0;
  }
}
addEventListener("load", reachScrollingParts);
addEventListener("resize", reachScrollingParts);

// A page that is not in the nav, such as a submission's, still belongs to its suite's tab.
const suite = document.querySelector(".lt")?.dataset.suite;
for (const tab of document.querySelectorAll(".md-tabs__item")) {
  if (tab.textContent.trim() === suite) tab.classList.add("md-tabs__item--active");
}
