// Brings the page up to date in place, so that focus, selections, open sections and typed text survive, and
// so that what the reader points at stays where it is.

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

const POINTER_IN_USE_MS = 5000;
let pointer = null;
for (const name of ["pointermove", "pointerdown"]) addEventListener(name, (event) => (pointer = event), true);

// Returns the elements that must not move, outermost first. At the top of the page, news may push the rest
// down, unless the pointer is on a decision or has just moved: it may be about to click.
function anchors(main) {
  const pointed = pointer && document.elementFromPoint(pointer.clientX, pointer.clientY);
  const isInUse = pointer && performance.now() - pointer.timeStamp < POINTER_IN_USE_MS;
  let element = pointed?.closest(isInUse ? "main > *" : ".decide") && pointed;
  if (!element && scrollY > 0) {
    const typing = document.activeElement.closest(".decide"), top = typing?.getBoundingClientRect().top;
    const reading = [pointed, document.elementFromPoint(innerWidth / 2, innerHeight / 3)];
    element = top > 0 && top < innerHeight ? typing : reading.find((each) => each?.closest("main > *"));
  }
  const found = [];
  for (; element && element !== main; element = element.parentElement) found.unshift(element);
  return found;
}

function withoutMoving(main, change) {
  const top = (element) => element.getBoundingClientRect().top;
  const places = anchors(main).map((element) => [element, top(element)]);
  change();
  main.style.top = "";
  const left = places.filter(([element]) => element.getClientRects().length);
  for (const [element, place] of left) scrollBy(0, top(element) - place);
  // The page may be too short to scroll that far.
  const [element, place] = left.at(-1) ?? [];
  if (element?.closest(".decide")) main.style.top = `${place - top(element)}px`;
}
