// Makes forms smoother. They work without it, and it knows no rule: the server is asked what to show.
"use strict";

// An input named "action" or "elements" hides the form's own property, so the form is reached through the document.
const FORM = "#answers";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFD").replace(/[\p{M}\s'’-]/gu, "").toLowerCase();

function make(tag, attributes, text = "") {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

// Conditions and totals

let edits = 0;
let timer;

function refreshSoon(event) {
  if (!event.target.closest(FORM) || !document.getElementById("unseen")) return;
  edits += 1;
  clearTimeout(timer);
  timer = setTimeout(refresh, event.target.matches("select, [type=radio], [type=checkbox]") ? 0 : 300);
}

async function refresh() {
  const asked = edits;
  const typed = [...new FormData(document.querySelector(FORM))].filter(([, value]) => typeof value === "string");
  const body = new URLSearchParams([...typed, ["_do", "refresh"]]);
  const html = await fetch(location.pathname, { method: "POST", body }).then((reply) => reply.text(), () => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  // On a failure the page stays as it is: sending it will still bring up the right questions.
  if (asked !== edits || !page.getElementById("unseen")) return;
  document.getElementById("unseen").value = page.getElementById("unseen").value;
  const news = [];
  for (const fresh of all("[data-appearance]", page)) {
    const old = document.getElementById(fresh.id);
    if (old && old.dataset.appearance !== fresh.dataset.appearance) news.push(redraw(old, fresh));
  }
  document.getElementById("form-news").textContent = news.join(" ");
}

function redraw(old, fresh) {
  const focused = document.activeElement;
  const copy = document.importNode(fresh, true);
  const touched = all("[type=file], [type=text]:focus, textarea:focus", old);
  old.replaceWith(copy);
  // A chosen file and the caret exist only in the browser, so those inputs are moved over.
  for (const input of touched) if (input.name) document.getElementById(input.id)?.replaceWith(input);
  all("select[data-type-ahead]", copy).forEach(addTypeAhead);
  if (!document.activeElement.id) document.getElementById(focused.id)?.focus();
  return copy.querySelector(".computed, legend, label, .guidance")?.textContent ?? "";
}

// Long lists: the select stays in the form, hidden, and holds the answer.

function addTypeAhead(select) {
  const options = [...select.options].filter((option) => option.value);
  const list = make("ul", { id: `${select.id}-list`, role: "listbox", class: "suggestions", tabindex: -1, hidden: "" });
  const input = make("input", { type: "text", role: "combobox", autocomplete: "off", "aria-autocomplete": "list" });
  for (const name of ["id", "aria-describedby", "aria-invalid"]) {
    if (select.hasAttribute(name)) input.setAttribute(name, select.getAttribute(name));
    select.removeAttribute(name);
  }
  input.setAttribute("aria-controls", list.id);
  list.setAttribute("aria-label", document.querySelector(`[for="${input.id}"]`).textContent);
  input.value = select.value && select.selectedOptions[0].text;
  select.hidden = true;
  select.after(input, list);
  const unmatched = select.appendChild(new Option("", ""));
  let matches = [];
  let active = -1;

  function show(found, index = -1) {
    [matches, active] = [found ?? [], index];
    const entry = (option, at) => make("li", { id: `${list.id}-${at}`, role: "option", "aria-selected": at === index }, option.text);
    list.replaceChildren(...matches.map(entry));
    if (!matches.length) list.append(make("li", { role: "option", "aria-disabled": true }, select.dataset.typeAhead));
    list.hidden = !found;
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }
  function choose(option) {
    // Text that names no option is sent as it is, and refused, rather than taken for a blank.
    if (!option) unmatched.value = input.value;
    (option ?? unmatched).selected = true;
    select.dispatchEvent(new Event("input", { bubbles: true }));
  }
  function take(option) {
    if (!option) return;
    input.value = option.text;
    choose(option);
    show(null);
  }
  const search = () => options.filter((option) => folded(option.text).includes(folded(input.value)));

  input.addEventListener("input", () => {
    choose(options.find((option) => folded(option.text) === folded(input.value)));
    show(search());
  });
  input.addEventListener("click", () => show(options.some((option) => option.selected) ? options : search()));
  input.addEventListener("blur", () => {
    if (input.value && matches.length === 1) take(matches[0]);
    show(null);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      const found = list.hidden ? search() : matches;
      show(found, Math.max(0, Math.min(active + step, found.length - 1)));
    } else if (event.key === "Enter" && !list.hidden) take(matches[matches.length === 1 ? 0 : active]);
    else if (event.key === "Escape") show(null);
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    take(matches[[...list.children].indexOf(event.target)]);
  });
  show(null);
}

// A file that is too large is refused before a slow connection has carried it.

function checkSize({ target }) {
  if (!target.dataset.maxSize) return;
  target.parentElement.querySelector(".too-large")?.remove();
  if ([...target.files].every((file) => file.size <= target.dataset.maxSize)) return;
  target.value = "";
  target.before(make("p", { class: "error too-large", role: "alert" }, target.dataset.tooLarge));
}

// Changing language takes along what has been typed.

function switchLanguage(event) {
  const link = event.target.closest("header a[hreflang]");
  const form = document.querySelector(FORM);
  if (!link || !form) return;
  event.preventDefault();
  form.appendChild(make("button", { hidden: "", name: "_do", value: "refresh", formaction: link.href })).click();
}

document.addEventListener("click", switchLanguage);
document.addEventListener("input", refreshSoon);
document.addEventListener("change", checkSize);
all("select[data-type-ahead]").forEach(addTypeAhead);
document.querySelector(".error-summary")?.focus();
