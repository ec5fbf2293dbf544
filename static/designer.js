// Saves a draft as one types, and lets questions be dragged. Every page works without it.
"use strict";

(() => {
  const PAUSE_MS = 700;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const form = document.querySelector("form[data-autosave]");
  const status = document.getElementById("saving");
  const preview = document.querySelector("iframe[name=preview]");

  // Saving

  let edits = 0;
  let savedEdits = 0;
  let timer;
  let queue = Promise.resolve();
  let isLeaving = false;
  let mustAnswer = false; // the last saving met a question, which needs a page of its own
  let lastEdited;
  let isChoosingByKeys = false;
  let colleague = ""; // says that the draft has changes which this page does not show

  const isSaved = () => savedEdits === edits;
  const saveNow = () => (queue = queue.then(save));

  function say(text, isFailure = false) {
    document.querySelector(".notice.saved")?.remove();
    if (isFailure) lastEdited?.closest("form > .field, details > .field")?.after(status);
    status.textContent = text;
    status.classList.toggle("is-failed", isFailure);
    if (isFailure) status.scrollIntoView({ block: "nearest" });
  }

  async function fetchPage(address, options) {
    const reply = await fetch(address, options).catch(() => null);
    const text = (await reply?.text().catch(() => "")) ?? "";
    const isJson = reply?.headers.get("Content-Type") === "application/json" && text;
    return { reply, merged: isJson && JSON.parse(text), page: new DOMParser().parseFromString(text, "text/html") };
  }

  async function save() {
    clearTimeout(timer);
    if (isSaved() || isLeaving) return;
    const sent = edits;
    const body = new URLSearchParams(new FormData(form));
    body.set("_autosave", "yes");
    for (const menu of all("select[data-redraws]", form)) {
      body.set(menu.name, (menu.querySelector("[selected]") ?? menu.options[0]).value);
    }
    const { reply, merged, page } = await fetchPage(location.href, { method: "POST", body });
    const question = page.querySelector("#overlap, #confirm");
    mustAnswer = Boolean(question);
    if (question) return say(`${status.dataset.failed} ${question.dataset.brief ?? status.dataset.overlap}`, true);
    const base = reply?.ok && (merged?.base ?? page.querySelector("#undo [name=_base]")?.value);
    if (!base) {
      const reason = page.querySelector("#refusal > p")?.textContent.trim() ?? status.dataset.offline;
      return say(`${status.dataset.failed} ${reason}`, true);
    }
    savedEdits = sent;
    for (const input of all("[name=_base]")) input.value = base;
    document.getElementById("refusal")?.remove();
    if (merged && !colleague) colleague = merged.notice;
    say(isSaved() ? `${status.dataset.saved}${colleague && `. ${colleague}`}` : status.dataset.saving);
    redraw(page);
    preview?.contentWindow.location.replace(preview.contentWindow.location.pathname);
    checkLater();
  }

  function sendForReal(button) {
    isLeaving = true;
    if (button?.name) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: button.name, value: button.value }));
    if (button?.hasAttribute("formaction")) form.action = button.formAction;
    form.submit();
  }

  function redraw(page) {
    for (const fresh of all("[data-live]", page)) {
      const old = document.getElementById(fresh.id);
      if (!old) continue;
      old.toggleAttribute("data-unchecked", fresh.hasAttribute("data-unchecked"));
      if (old.innerHTML !== fresh.innerHTML) old.replaceChildren(...document.importNode(fresh, true).childNodes);
    }
    centreDiagram();
  }

  // A large workflow takes a moment to explore, so its page comes first and its warnings follow.
  async function checkLater() {
    if (!document.querySelector("[data-unchecked]") || document.getElementById("refusal")) return;
    const asked = edits;
    const address = new URL(location.href);
    address.searchParams.set("checked", "yes");
    const { page } = await fetchPage(address);
    const digest = (root) => root.querySelector("#undo [name=_base]")?.value;
    if (asked === edits && digest(page) === digest(document)) redraw(page);
  }

  // Keys go through a menu's choices one by one, so the one that they stop on waits for its button.
  form?.addEventListener("keydown", ({ key }) => (isChoosingByKeys = !["Enter", "Tab"].includes(key)));
  form?.addEventListener("keyup", () => (isChoosingByKeys = false));
  form?.addEventListener("pointerdown", () => (isChoosingByKeys = false));

  form?.addEventListener("input", ({ target }) => {
    if (target.matches("[data-redraws]")) {
      if (isChoosingByKeys) target.parentNode.querySelector(".apply").hidden = false;
      else queue.then(() => sendForReal());
      return;
    }
    edits += 1;
    lastEdited = target;
    if (!status.matches(".is-failed")) say(status.dataset.saving);
    clearTimeout(timer);
    timer = setTimeout(saveNow, PAUSE_MS);
  });

  // A link or a button waits for the saving, so that it acts on the draft as it is on screen.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]");
    if (link?.dataset.line) return showLine(event, Number(link.dataset.line));
    if (!link || isSaved() || link.getAttribute("target") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    await saveNow();
    if (!isSaved() && mustAnswer) return sendForReal();
    if (!isLeaving) location.assign(link.getAttribute("href"));
  });

  document.addEventListener("submit", async (event) => {
    if (isSaved() || isLeaving) return;
    event.preventDefault();
    if (event.target === form) return queue.then(() => sendForReal(event.submitter));
    await saveNow();
    if (isSaved()) event.target.requestSubmit(event.submitter?.isConnected ? event.submitter : null);
    else if (mustAnswer) sendForReal();
  });

  addEventListener("beforeunload", (event) => isSaved() || isLeaving || event.preventDefault());

  // Bringing things into view

  function showLine(event, line) {
    event.preventDefault();
    const source = document.getElementById("source");
    const lines = source.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    source.focus();
    source.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
    source.scrollTop = (source.scrollHeight * (line - 5)) / lines.length;
  }

  function centreDiagram() {
    const box = document.querySelector(".diagram-step:is(.is-selected, .is-live)")?.getBoundingClientRect();
    if (!box) return;
    const frame = document.querySelector(".diagram-scroll");
    const view = frame.getBoundingClientRect();
    frame.scrollBy(box.x + box.width / 2 - view.x - view.width / 2, box.y + box.height / 2 - view.y - view.height / 2);
  }

  function showChosenField() {
    const field = preview.contentDocument?.getElementById(`f-${preview.dataset.field}`);
    if (field) preview.contentWindow.scrollBy(0, field.getBoundingClientRect().top - 160);
  }

  preview?.addEventListener("load", showChosenField);

  for (const radio of all("[name=width]")) {
    radio.checked = radio.value === (sessionStorage.previewWidth ?? "phone");
    radio.addEventListener("change", () => (sessionStorage.previewWidth = radio.value));
  }

  // Dragging. Each line's arrows, and "Move to", do the same from the keyboard.

  let dragged;

  for (const line of all(".entry-line")) {
    line.addEventListener("dragstart", () => (dragged = line));
    line.addEventListener("dragend", () => (dragged = null));
    line.addEventListener("dragleave", () => line.classList.remove("is-target"));
    line.addEventListener("dragover", (event) => {
      if (!dragged || dragged === line) return;
      event.preventDefault();
      line.classList.add("is-target");
    });
    line.addEventListener("drop", (event) => {
      event.preventDefault();
      const value = `drop:${dragged.dataset.number}:${line.dataset.number}`;
      const button = Object.assign(document.createElement("button"), { name: "_do", value, hidden: true });
      document.getElementById("arranging").appendChild(button).click();
    });
  }

  centreDiagram();
  checkLater();
})();
