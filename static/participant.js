// Sends an answer and shows the next card in one request. Without this script, the plain form does the same in two.

const PATIENCE_MS = 20000; // a little longer than the server waits for its database
const TYPING_PAUSE_MS = 120; // before a search is sent

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

async function post(fields) {
  const reply = await fetch(location.pathname, {
    method: "POST",
    headers: { "X-Requested-With": "fetch" },
    body: fields,
    signal: AbortSignal.timeout?.(PATIENCE_MS),
  });
  return { status: reply.status, page: new DOMParser().parseFromString(await reply.text(), "text/html") };
}

function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form));
  if (button?.name) fields.set(button.name, button.value);
  return fields;
}

// Answering

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-step]")) return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  if (event.submitter?.name === "search") return suggest(form);

  const fields = fieldsOf(form, event.submitter);
  const unlock = lock(form);
  const reply = await post(fields).catch(() => null);
  if (reply && reply.status < 500 && find("main h1", reply.page)) return show(reply.page);
  // Sending it again is safe: an answer names its step, and the server says so if an earlier one stands.
  const { noReply, serverFault, tryLater } = form.dataset;
  unlock();
  find(".problem", form).textContent = reply ? `${find("[data-cause]", reply.page)?.textContent ?? serverFault} ${tryLater}` : noReply;
  find(".answers", form).scrollIntoView({ block: "nearest" });
});

/** Show that the form is being saved, and let nothing in it change. Return the function that undoes this. */
function lock(form) {
  const button = find("button.primary", form);
  const label = [...button.childNodes];
  const focused = document.activeElement;
  const fields = findAll("input, textarea", form);
  const setBusy = (busy) => {
    if (busy) form.setAttribute("aria-busy", "true");
    else form.removeAttribute("aria-busy");
    for (const field of fields) field.disabled = busy;
    button.replaceChildren(...(busy ? [form.dataset.saving] : label));
    find("[data-status]", form).textContent = busy ? form.dataset.saving : "";
  };
  find(".problem", form).textContent = "";
  setBusy(true);
  return () => {
    setBusy(false);
    focused.focus();
  };
}

function show(page) {
  const movedOn = find("[name=step]", page)?.value !== find("[name=step]").value;
  document.title = page.title;
  document.body.replaceWith(page.body);
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
  find(".problem:not(:empty)")?.scrollIntoView({ block: "nearest" });
  if (movedOn) {
    history.replaceState(null, "", location.pathname); // forgets typed text
    history.pushState(null, ""); // gives Back somewhere to go within the study
  }
}

history.scrollRestoration = "manual"; // or Back would scroll to where an earlier page stood
addEventListener("popstate", () => {
  find(".note").textContent = find("[data-step]")?.dataset.noWayBack ?? "";
  scrollTo(0, 0);
});

// A page that comes back from the browser's memory would show an old step, or hand on the last person's consent.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

// Typed text survives a reload. It is kept in this tab's history entry, as the site uses no browser storage.

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-typed]")) history.replaceState({ step: target.form.step.value, typed: target.value }, "");
  if (target.name === "q") suggestSoon(target.form);
});

const typed = find("[data-typed]");
if (typed && history.state?.step === typed.form.step.value) typed.value = history.state.typed;

// The search suggests as one types. The server renders the results, exactly as it does for the plain form.

let searchTimer;
let searches = 0;

function suggestSoon(form) {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => suggest(form, { typing: true }), TYPING_PAUSE_MS);
}

async function suggest(form, { typing = false } = {}) {
  clearTimeout(searchTimer);
  const number = ++searches;
  const reply = await post(fieldsOf(form, form.search)).catch(() => null);
  if (number !== searches || !form.isConnected || form.hasAttribute("aria-busy")) return;
  const results = reply && find("#results", reply.page);
  if (!results) {
    if (reply?.status === 200) return show(reply.page); // this page was answered in another tab
    find(".problem", form).textContent = find(".search", form).dataset.failed;
    return;
  }
  find("#results").replaceChildren(...results.children);
  find("#found").textContent = find("#found", reply.page).textContent;
  find(".problem", form).textContent = typing ? "" : find(".problem", reply.page).textContent;
}

// A picked result moves to the favourites, and the box is cleared for the next title.
document.addEventListener("change", ({ target }) => {
  const search = target.closest(".search");
  if (!search || target.name !== "picked") return;
  const room = Number(search.dataset.most) - findAll("[name=picked]:checked", search).length;
  const tooMany = room < 0 && target.checked;
  find(".problem").textContent = tooMany ? search.dataset.tooMany : "";
  if (tooMany) target.checked = false;
  if (!target.checked || !target.closest("#results")) return;
  searches++; // a reply that is still on its way would bring the results back
  clearTimeout(searchTimer);
  findAll("#picks [name=picked]").find((earlier) => earlier.value === target.value)?.closest("li").remove();
  find("#picks").append(target.closest("li"));
  find("#results").replaceChildren();
  find("#found").textContent = `${search.dataset.picked} ${find(".caption", target.closest("li")).textContent}`;
  target.form.q.value = "";
  (room ? target.form.q : target).focus();
});

// The keyboard

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.altKey || event.metaKey || event.repeat) return;
  const about = find("details[open]");
  if (about) {
    if (event.key !== "Escape") return;
    about.open = false;
    return find("summary", about).focus();
  }
  // A key only selects its answer, so a slip can be corrected. With the focus on the answer, Enter then sends the form.
  const answer = findAll("[data-key]:enabled").find((each) => each.dataset.key === event.key?.toLowerCase());
  if (!answer) return;
  event.preventDefault();
  answer.checked = true;
  answer.focus();
});

// An open abstract covers the page, so it closes when the focus moves on.
document.addEventListener("focusin", ({ target }) => {
  const about = find("details[open]");
  if (about && !about.contains(target)) about.open = false;
});

// A poster that fails to load gives way to the title card behind it.

document.addEventListener("error", ({ target }) => target.matches?.(".poster img") && target.remove(), true);
for (const image of findAll(".poster img")) {
  if (image.complete && !image.naturalWidth) image.remove();
}
