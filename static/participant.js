// Sends an answer and shows the next card in one request. Without this script, the plain form does the same in two.

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-step]")) return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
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
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  } catch {
    // Sending it again is safe: an answer names its step, and the first one stands.
    form.querySelector(".problem").textContent = form.dataset.failed;
    form.removeAttribute("aria-busy");
  }
});

// A page that comes back from the browser's memory would show an old step, or hand on the last person's consent.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
