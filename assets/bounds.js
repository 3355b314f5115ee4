// Keeps a parameter's slider and its typed bounds in step. Slider positions are log2(bound / default).

window.dashMantineFunctions = {
  timesDefault: (position) => `${(2 ** position).toFixed(2)}×`,
  powerOfTen: (power) => `${Number((10 ** power).toPrecision(2))}×`,
};

(() => {
  const HALF_A_STEP = 0.005;

  // Only places the slider: the server decides what the text means.
  const positionOf = (text, base) => {
    const position = Math.log2(Number(String(text).replace(",", ".")) / base);
    return Math.min(Math.max(position, -1), 1);
  };

  // Whole positions keep every digit, so that the slider's ends are exactly the default bounds.
  const textAt = (position, base) =>
    String(Number((base * 2 ** position).toPrecision(Number.isInteger(position) ? 12 : 4)));

  const syncBounds = (slider, low, high, _resets, base) => {
    const { no_update: same, callback_context: context } = window.dash_clientside;
    const trigger = context.triggered_id;
    if (trigger === "reset-bounds") {
      return [[-1, 1], textAt(-1, base), textAt(1, base), textAt(0, base), false];
    }
    const typed = [positionOf(low, base), positionOf(high, base)];
    if (trigger?.type !== "slider") {
      return [typed[0] <= typed[1] ? typed : same, same, same, same, same];
    }
    // The end that was not dragged keeps its text, which may lie beyond the slider.
    const texts = slider.map((position, end) =>
      Math.abs(position - typed[end]) <= HALF_A_STEP ? same : textAt(position, base),
    );
    return [same, ...texts, same, same];
  };

  window.dash_clientside = { ...window.dash_clientside, bounds: { syncBounds } };
})();
