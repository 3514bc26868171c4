// Keeps the page up to date, and sends decisions. The server renders everything: this only patches the
// page in place, so that focus, selections, open sections and typed text survive.

const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
const toast = document.getElementById("toast");
const LOST = "The server is gone, so this page is out of date. Run `planproof serve` for a new address.";
let asked = 0, shown = "", fading, deciding = false;

function say(text, failed = false) {
  if (toast.textContent !== text) toast.textContent = text;
  toast.className = failed ? "failed" : "";
  clearTimeout(fading);
  if (text !== LOST) fading = setTimeout(() => (toast.textContent = ""), 10000);
}

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.isEqualNode(fresh) || old.nodeName === "TEXTAREA") return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  // What has gone is removed first: moving an element past it would take the focus away.
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  let here = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let twin = here;
    if (child.id) while (twin && twin.id !== child.id) twin = twin.nextSibling;
    else if (twin?.id || twin?.nodeName !== child.nodeName) twin = null;
    if (!twin) {
      old.insertBefore(child, here);
      continue;
    }
    while (here !== twin) here = drop(here);
    patch(twin, child);
    here = twin.nextSibling;
  }
  while (here) here = drop(here);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

async function refresh() {
  const mine = ++asked;
  const inUse = (task) => task.open || task.querySelector("textarea")?.value;
  const open = [...document.querySelectorAll(".task")].filter(inUse).map((task) => ["open", task.id]);
  try {
    const answer = await fetch(`/?${new URLSearchParams(open)}`, { headers });
    const text = await answer.text();
    if (!answer.ok) return say(text, true);
    if (toast.textContent === LOST) say("");
    if (mine !== asked || text === shown) return;
    shown = text;
    const fresh = new DOMParser().parseFromString(text, "text/html");
    document.title = fresh.title;
    patch(document.getElementById("run"), fresh.getElementById("run"));
  } catch {
    say(LOST, true);
  }
}

async function decide(button) {
  const group = button.closest(".decide"), box = group.querySelector("textarea");
  const { task, token } = group.dataset, { decision } = button.dataset;
  if (decision === "revise" && !box.value.trim()) {
    box.focus();
    return say("Say what to change first.", true);
  }
  try {
    const body = JSON.stringify({ decision, task, token, message: box?.value });
    const answer = await fetch("/decide", { method: "POST", headers, body });
    say(await answer.text(), !answer.ok);
    if (answer.ok && decision === "revise") box.value = "";
  } catch {
    say(LOST, true);
  }
  await refresh();
}

function reveal(id) {
  const target = document.getElementById(id);
  if (!target?.matches(".task")) return;
  target.open = true;
  target.querySelector("summary").focus();
}

document.addEventListener("click", async (event) => {
  reveal(event.target.closest("a")?.getAttribute("href").slice(1));
  const button = event.target.closest("[data-decision]");
  // The second click of a double click could land on the next task's button.
  if (!button || deciding || event.detail > 1) return;
  deciding = true;
  await decide(button);
  deciding = false;
});
document.addEventListener("toggle", (event) => event.target.matches(".task[open]") && refresh(), true);

reveal(location.hash.slice(1));
for (;;) {
  await new Promise((wake) => setTimeout(wake, document.hidden ? 5000 : 1000));
  await refresh();
}
