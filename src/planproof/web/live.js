// Polls the server, which renders everything, and sends decisions. It follows patch.js in one module.

const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
const [main, toast, offline, dialog] = ["main", "#toast", "#offline", "dialog"].map((s) => document.querySelector(s));
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const DRAFT = `planproof ${main.dataset.plan} `;
const seen = new Map(); // for each task that asks for a decision, the token of the work that this tab showed
const wanted = new Set(); // tasks that ask for nothing, and whose card the reader has called up
let asked = 0, shown = "", fading, deciding = false;

function say(text, failed = false) {
  toast.textContent = text;
  toast.className = failed ? "failed" : "";
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), 10000);
}

function goOffline() {
  if (!offline.hidden) return;
  offline.querySelector("time").textContent = new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  offline.querySelector("span").textContent = location.port;
  offline.hidden = false;
  document.title = "Out of date · Planproof";
  for (const button of all("button", main)) button.ariaDisabled = "true";
  shown = "";
}

// Returns the server's answer, or nothing if the server is gone or no longer knows this tab's token.
async function request(path, body) {
  try {
    const sent = body && { method: "POST", body: JSON.stringify(body) };
    const answer = await fetch(path, { headers, signal: AbortSignal.timeout(30000), ...sent });
    if (answer.status !== 403) return { ok: answer.ok, text: await answer.text() };
  } catch {}
  goOffline();
}

// Adds what only this tab knows: its drafts, and which work has changed since it was shown.
function personalise(page) {
  for (const group of all(".ask > .decide", page)) {
    const { task, token } = group.dataset, box = group.querySelector("textarea");
    if (box) box.value = localStorage.getItem(DRAFT + task) ?? "";
    if (!("asks" in group.dataset)) continue;
    if (!seen.has(task)) seen.set(task, token);
    if (seen.get(task) === token) continue;
    group.querySelector(".changed").hidden = false;
    for (const button of all("[data-decision]", group)) button.ariaDisabled = "true";
  }
}

function keepDraft(box) {
  const key = DRAFT + box.closest(".decide").dataset.task;
  if (box.value.trim()) localStorage.setItem(key, box.value);
  else localStorage.removeItem(key);
}

async function refresh() {
  const mine = ++asked;
  const drafts = Object.keys(localStorage).filter((key) => key.startsWith(DRAFT)).map((key) => key.slice(DRAFT.length));
  const cards = [...all(".ask[data-task]").map((card) => card.dataset.task), ...drafts, ...wanted].map((task) => ["card", task]);
  const open = all("details[open] > .content").map((content) => ["open", content.id]);
  const answer = await request(`/?${new URLSearchParams([...cards, ...open])}`);
  if (!answer || mine !== asked || deciding || answer.text === shown) return;
  if (!answer.ok) return goOffline();
  shown = answer.text;
  const fresh = new DOMParser().parseFromString(shown, "text/html");
  const focused = document.activeElement, task = focused.closest("[data-task]")?.dataset.task;
  personalise(fresh);
  document.title = fresh.title;
  withoutMoving(main, () => {
    offline.hidden = true;
    for (const id of ["now", "run"]) patch(document.getElementById(id), fresh.getElementById(id));
  });
  if (!focused.isConnected) {
    const next = document.querySelector(`#row-${task} > summary`) ?? document.querySelector("#now a");
    next.focus({ preventScroll: true });
  }
}

// Makes a paragraph of plain text, in which backticks mark a command.
function paragraph(text) {
  const made = document.createElement("p");
  for (const [index, part] of text.split("`").entries()) {
    made.appendChild(document.createElement(index % 2 ? "code" : "span")).textContent = part;
  }
  return made;
}

function confirmed(label, warnings) {
  dialog.querySelector("h3").textContent = `${label}?`;
  dialog.querySelector("div").replaceChildren(...warnings.flatMap((text) => text.split("\n\n")).map(paragraph));
  dialog.querySelector(".danger").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// Sends a request, shows a refusal, and returns the text of any other answer.
async function send(path, body) {
  const answer = await request(path, body);
  if (answer?.ok) return answer.text;
  if (answer) say(answer.text, true);
}

async function decide(button) {
  const group = button.closest(".decide"), box = group.querySelector("textarea");
  const { task, token } = group.dataset, { decision } = button.dataset, message = box?.value.trim() ?? "";
  if (decision === "revise" && !message) {
    box.focus();
    return say("Say what to change first.", true);
  }
  const warnings = [];
  if (decision === "retry" || decision === "skip") {
    warnings.push(await send("/consequences", { decision, task, token }));
    if (!warnings[0]) return;
  }
  if (message && decision !== "revise") warnings.push("Your message will not be sent: only Revise sends it. It stays in its box.");
  if (warnings.length && !(await confirmed(button.textContent, warnings))) return;
  const said = await send("/decide", { decision, task, token, message });
  if (!said) return;
  say(said);
  seen.delete(task);
  if (decision !== "revise") return;
  box.value = box.value.trim() === message ? "" : box.value; // more may have been typed meanwhile
  keepDraft(box);
}

async function act(button) {
  if (button.dataset.decision) return decide(button);
  if ("seen" in button.dataset) {
    seen.delete(button.closest(".decide").dataset.task);
    return button.closest(".ask").focus();
  }
  const said = await send("/resume", {});
  if (said) say(said);
}

async function showCard(task) {
  wanted.add(task);
  await refresh();
  const box = document.getElementById(`message-${task}`);
  box?.scrollIntoView({ block: "center" });
  box?.focus();
}

function reveal(hash) {
  const row = document.getElementById(`row-${hash.slice(1)}`);
  if (!row) return;
  row.open = true;
  row.querySelector("summary").focus();
}

document.addEventListener("click", async (event) => {
  reveal(event.target.closest("a")?.getAttribute("href") ?? "");
  const button = event.target.closest("button");
  // The second click of a double click could land on whatever the first one brought up.
  if (!button || button.ariaDisabled === "true" || event.detail > 1) return;
  if (dialog.contains(button)) return dialog.close(button.value);
  if (button.dataset.card) return showCard(button.dataset.card);
  if (deciding) return;
  deciding = true;
  await act(button).finally(() => (deciding = false));
  shown = "";
  await refresh();
});
document.addEventListener("input", (event) => keepDraft(event.target));
document.addEventListener("toggle", (event) => event.target.open && refresh(), true);
addEventListener("hashchange", () => reveal(location.hash));
// With no server, a reload would leave the draft out of reach unless the next one has the same port.
addEventListener("beforeunload", (event) => {
  if (!offline.hidden && all("textarea").some((box) => box.value.trim())) event.preventDefault();
});

personalise(document);
reveal(location.hash);
for (;;) {
  await refresh();
  await new Promise((wake) => setTimeout(wake, document.hidden ? 5000 : 1000));
}
