// Keeps the dashboard current, and asks before the actions that matter.

const PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 20000;
const PATIENCE_MS = 8000; // a server that takes longer counts as not answering
const live = document.querySelector("[data-live]");
const updates = document.querySelector(".updates");
const offline = document.querySelector(".offline");
let updatedAt = new Date();

// Change only what differs. The elements stay, and with them the focus, the selection and every scroll position.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName) return shown.replaceWith(fresh);
  if (shown.nodeType !== Node.ELEMENT_NODE) return void (shown.nodeValue = fresh.nodeValue);
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  updateChildren(shown, fresh);
}

function updateChildren(shown, fresh) {
  const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
  after.forEach((child, place) => (place < before.length ? update(before[place], child) : shown.append(child)));
  for (const child of before.slice(after.length)) child.remove();
}

async function refresh() {
  const reply = await fetch(live.dataset.live, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (reply.redirected) return location.reload(); // the login has ended
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (live.querySelector("[aria-busy]")) return;
  for (const section of [...page.body.children]) update(document.getElementById(section.id), section);
  updatedAt = new Date();
}

async function keepCurrent() {
  const start = performance.now();
  if (!document.hidden && updates.control.checked) {
    offline.hidden = await refresh().then(() => true, () => false);
    offline.querySelector("time").textContent = updatedAt.toLocaleTimeString();
  }
  // A very large or busy study is asked less often, so that watching it takes little from its participants.
  setTimeout(keepCurrent, Math.min(Math.max(PAUSE_MS, 10 * (performance.now() - start)), LONGEST_PAUSE_MS));
}

if (live) {
  updates.hidden = false;
  setTimeout(keepCurrent, PAUSE_MS);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  // Simulating takes a few seconds; a second click would run it twice.
  if (!form.action.endsWith("/simulate")) return;
  form.setAttribute("aria-busy", "true");
  Object.assign(form.querySelector("button"), { disabled: true, textContent: "Simulating…" });
});
