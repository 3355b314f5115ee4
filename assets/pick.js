// Picks the hovered point of the 3-D front on a click.
// Plotly's own 3-D click is missed when the press is short, and fires when a drag starts on a point.

(() => {
  const DRAG_PIXELS = 4;
  const watched = new WeakSet();
  let hovered = null;
  let press = null;

  document.addEventListener("pointerover", (event) => {
    const plot = event.target.closest?.("#front .js-plotly-plot");
    if (!plot || watched.has(plot)) return;
    watched.add(plot);
    plot.on("plotly_hover", ({ points }) => (hovered = points[0].customdata?.[0] ?? null));
    plot.on("plotly_unhover", () => (hovered = null));
  });

  document.addEventListener("pointerdown", (event) => {
    const onPoint = hovered !== null && event.target.closest?.("#front");
    press = onPoint ? { id: hovered, x: event.clientX, y: event.clientY } : null;
  });

  document.addEventListener("pointerup", (event) => {
    if (press && Math.hypot(event.clientX - press.x, event.clientY - press.y) < DRAG_PIXELS) {
      window.dash_clientside.set_props("picked-set", { data: { id: press.id, at: event.timeStamp } });
    }
    press = null;
  });
})();
