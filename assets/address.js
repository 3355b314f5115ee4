// Everything on show is in the address. Links and controls change it without loading the page again.

(() => {
  const PLACE = ["page", "run", "runs", "view", "step", "table"];
  const SLIDER_MS = 120;
  const dash = () => window.dash_clientside;

  const placeOf = (search) => {
    const fields = new URLSearchParams(search);
    return `?${new URLSearchParams(PLACE.filter((name) => fields.get(name)).map((name) => [name, fields.get(name)]))}`;
  };

  const go = (search) => dash().set_props("address", { data: search });

  addEventListener("popstate", () => go(location.search));

  document.addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="?"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const search = link.getAttribute("href");
    if (placeOf(search) !== placeOf(location.search) || link.matches(".to-top")) scrollTo(0, 0);
    go(search);
  });

  // A slider or a search box changes many times in a row: that is throttled, and is one step for Back.
  let waiting = {};
  let timer = null;
  let written = null;
  const flush = () => {
    timer = null;
    if (!Object.keys(waiting).length) return;
    const fields = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(waiting)) {
      value === null ? fields.delete(name) : fields.set(name, value);
    }
    waiting = {};
    written = `?${fields}`;
    history.replaceState(null, "", written);
    go(written);
    timer = setTimeout(flush, SLIDER_MS);
  };

  const syncField = (value, search, { name, default: usual }) => {
    const text = new URLSearchParams(search).get(name);
    const inAddress = text === null ? usual : typeof usual === "number" ? Number(text) : text;
    if (value === inAddress && !(name in waiting)) return dash().no_update;
    if (dash().callback_context.triggered_id === "address") {
      return search === written ? dash().no_update : inAddress;
    }
    waiting[name] = value === usual ? null : value;
    timer ??= setTimeout(flush);
    return dash().no_update;
  };

  const place = (search, before) => {
    if (search !== written) written = null;
    if (new URL(search || "?", location).search !== location.search) history.pushState(null, "", search);
    return placeOf(search) === before ? dash().no_update : placeOf(search);
  };

  window.dash_clientside = { ...dash(), address: { place, syncField } };
})();
