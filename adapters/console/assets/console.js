// Every page works without this script. It adds local times, a few conveniences
// and the live list of waiting requests.
"use strict";

const address = location.href; // with the session's key, which the next script hides
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function showLocalTimes(root) {
  for (const time of all("time", root)) {
    const date = new Date(time.dateTime);
    const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.title = time.textContent;
    time.textContent = date.toLocaleString(undefined, { weekday: "short", day: "numeric", month: "short", year, hour: "numeric", minute: "2-digit" });
  }
}
showLocalTimes(document);

for (const form of all("[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}
for (const link of all("[data-back]")) {
  link.addEventListener("click", (event) => {
    if (history.length > 1) {
      event.preventDefault();
      history.back();
    }
  });
}
for (const box of all("[data-all]")) {
  box.hidden = false;
  box.addEventListener("change", () => all("[name=id]", box.form).forEach((other) => (other.checked = box.checked)));
}
const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const button of all("[data-zone]")) {
  const field = button.form.elements.zone;
  button.hidden = field.value === here;
  button.textContent = `Use this device's zone, ${here}`;
  button.addEventListener("click", () => (field.value = here));
}
for (const list of all("#zones")) {
  list.append(...[...new Set([here, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => new Option(zone)));
}

const maxCards = 50; // past this, only verified callers' requests are added

// A card never moves, so a tap cannot land on a request that just arrived: new
// ones go at the end, and one that was decided elsewhere fades where it is.
function merge(fresh, live) {
  const complete = !fresh.querySelector("[rel=next]"); // or a missing card may be on the next page
  for (const card of live.children) {
    card.inert ||= complete && !fresh.getElementById(card.id);
    card.classList.toggle("over", card.inert);
  }
  const arrived = all("#live > *", fresh).filter((card) => !document.getElementById(card.id));
  const taken = live.children.length < maxCards ? arrived : arrived.filter((card) => card.querySelector(".proven"));
  document.getElementById("more").hidden = taken.length === arrived.length;
  live.append(...taken);
  for (const id of ["nav", "after"]) {
    const shown = document.getElementById(id), latest = fresh.getElementById(id);
    if (shown.innerHTML !== latest.innerHTML && !shown.contains(document.activeElement)) shown.replaceChildren(...latest.childNodes);
  }
  document.title = fresh.title;
}

async function follow(live) {
  for (;;) {
    await new Promise((resume) => {
      setTimeout(resume, document.hidden ? 20000 : 2000);
      document.onvisibilitychange = resume;
    });
    let failed = false;
    try {
      const response = await fetch(address, { headers: { "Frontdesk-Live": "1" }, signal: AbortSignal.timeout(15000) });
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      failed = !fresh.getElementById("live");
      if (!failed) {
        showLocalTimes(fresh);
        merge(fresh, live);
      }
    } catch {
      failed = true;
    }
    document.getElementById("offline").hidden = !failed;
  }
}
all("#live").forEach(follow);
