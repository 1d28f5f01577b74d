// Sends an answer and shows the next card in one request. Without this script, the plain form does the same in two.

const DOUBLE_CLICK_MS = 500;
let shownAt = -Infinity;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-step]")) return;
  event.preventDefault();
  // The second half of a double click can land on the next card, and would skip an optional question.
  const untouched = !form.querySelector(":checked") && !form.querySelector("textarea")?.value;
  if (form.hasAttribute("aria-busy") || (untouched && performance.now() - shownAt < DOUBLE_CLICK_MS)) return;
  form.setAttribute("aria-busy", "true");
  try {
    const reply = await fetch(location.href, {
      method: "POST",
      headers: { "X-Requested-With": "fetch" },
      body: new URLSearchParams(new FormData(form)),
      signal: AbortSignal.timeout?.(20000),
    });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (reply.status >= 500 || !page.querySelector("main h1")) throw new Error(reply.statusText);
    document.title = page.title;
    document.body.replaceWith(page.body);
    shownAt = performance.now();
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  } catch {
    // Sending it again is safe: an answer names its step, and the first one stands.
    form.querySelector(".problem").textContent = form.dataset.failed;
    form.removeAttribute("aria-busy");
  }
});

// A key only selects its answer, so a slip can be corrected. With the focus on the answer, Enter then sends the form.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.altKey || event.metaKey || event.repeat) return;
  const answer = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key?.toLowerCase());
  if (!answer) return;
  event.preventDefault();
  answer.checked = true;
  answer.focus();
});

// A page that comes back from the browser's memory would show an old step, or hand on the last person's consent.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
