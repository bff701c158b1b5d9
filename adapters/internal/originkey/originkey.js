{
  const name = "frontdesk-key", keyed = new URL(location.href), given = keyed.searchParams.get(name);
  if (document.querySelector("[data-resume]")) {
    // The sign-in form saw a session's cookie without its key.
    const kept = localStorage.getItem(name);
    if (kept && kept !== given) {
      document.body.hidden = true;
      keyed.searchParams.set(name, kept);
      location.replace(keyed);
    }
  } else if (given && document.querySelector("[data-owner]")) {
    localStorage.setItem(name, given);
    const plain = new URL(keyed);
    plain.searchParams.delete(name);
    const show = (address) => history.replaceState(null, "", address.pathname + address.search + location.hash);
    show(plain);
    addEventListener("pageshow", (event) => event.persisted && show(plain));
    // The key returns as the page is left, for the Referer and the Back button.
    addEventListener("submit", (event) => event.defaultPrevented || show(keyed));
    addEventListener("click", (event) => event.target.closest("a:not([href^='#'])") && show(keyed));
  }
}
