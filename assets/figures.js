// Reports clicks and selections in figures to the server, and saves figures as files.

(() => {
  const DRAG_PIXELS = 4;
  const watched = new WeakSet();
  let hovered = null;
  let press = null;

  const report = (plot, kind, details) =>
    window.dash_clientside.set_props("event", {
      data: { figure: plot.closest("figure").id, kind, at: performance.now(), ...details },
    });

  const idOf = (point) => point?.customdata?.[0] ?? null;
  const isSpace = (plot) => plot.data.some((trace) => trace.type === "scatter3d");

  const reportRegion = (plot, { range, lassoPoints }) => {
    const drawn = lassoPoints ?? range;
    if (!drawn) return;
    const across = Object.keys(drawn).find((axis) => axis.startsWith("x"));
    let [xs, ys] = [drawn[across], drawn[across.replace("x", "y")]];
    if (!lassoPoints) [xs, ys] = [[xs[0], xs[1], xs[1], xs[0]], [ys[0], ys[0], ys[1], ys[1]]];
    report(plot, "region", { panel: Number(across.slice(1) || 1) - 1, xs, ys });
  };

  document.addEventListener("pointerover", (event) => {
    const plot = event.target.closest?.("figure .js-plotly-plot");
    if (!plot || watched.has(plot)) return;
    watched.add(plot);
    plot.on("plotly_hover", ({ points }) => (hovered = idOf(points?.[0])));
    plot.on("plotly_unhover", () => (hovered = null));
    plot.on("plotly_selected", (selection) => selection && reportRegion(plot, selection));
    plot.on("plotly_click", ({ points: [point] }) => {
      if (!isSpace(plot)) report(plot, "click", { id: idOf(point), x: point.x, y: point.y });
    });
  });

  // Plotly's own 3-D click is missed when the press is short, and fires when a drag starts on a point.
  document.addEventListener("pointerdown", (event) => {
    const plot = event.target.closest?.("figure .js-plotly-plot");
    press = plot && isSpace(plot) && hovered !== null ? { plot, id: hovered, event } : null;
  });
  document.addEventListener("pointerup", ({ clientX, clientY }) => {
    if (press && Math.hypot(clientX - press.event.clientX, clientY - press.event.clientY) < DRAG_PIXELS) {
      report(press.plot, "click", { id: press.id });
    }
    press = null;
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.(".save-figure button");
    if (!button) return;
    const figure = button.closest("figure");
    const plot = figure.querySelector(".js-plotly-plot");
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: button.value === "png" ? 3 : 1 };
    // WebGL points would be saved as a bitmap.
    const data = plot.data.map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace));
    window.Plotly.downloadImage(isSpace(plot) ? plot : { data, layout: plot.layout }, { format: button.value, filename: figure.id, ...size });
  });
})();
