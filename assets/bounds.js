// Keeps a parameter's slider and its typed bounds in step. Positions run from -1 to 1 along its track.

window.dashMantineFunctions = {
  timesDefault: (position) => `${(2 ** position).toFixed(2)}×`,
  noLabel: () => null,
  powerOfTen: (power) => `${Number((10 ** power).toPrecision(2))}×`,
};

(() => {
  const HALF_A_STEP = 0.005;

  const onScale = (value, { log }) => (log ? Math.log(value) : value);

  // Only places the slider: the server decides what the text means.
  const positionOf = (text, track) => {
    const [value, least, most] = [Number(String(text).replace(",", ".")), track.least, track.most].map((each) => onScale(each, track));
    const position = Number(((2 * (value - least)) / (most - least) - 1).toFixed(9));
    return Math.min(Math.max(position, -1), 1);
  };

  // Whole positions keep every digit, so that the slider's ends are exactly the default bounds.
  const textAt = (position, { least, most, log }) => {
    const share = (position + 1) / 2;
    const value = log ? least * (most / least) ** share : least + (most - least) * share;
    return String(Number(value.toPrecision(Number.isInteger(position) ? 12 : 4)));
  };

  const syncBounds = (slider, low, high, _resets, track) => {
    const { no_update: same, callback_context: context } = window.dash_clientside;
    const trigger = context.triggered_id;
    if (trigger === "reset-bounds") {
      return [[-1, 1], textAt(-1, track), textAt(1, track), textAt(0, track), track.fixed];
    }
    const typed = [positionOf(low, track), positionOf(high, track)];
    if (trigger?.type !== "slider") {
      return [typed[0] <= typed[1] ? typed : same, same, same, same, same];
    }
    // The end that was not dragged keeps its text, which may lie beyond the slider.
    const texts = slider.map((position, end) =>
      Math.abs(position - typed[end]) <= HALF_A_STEP ? same : textAt(position, track),
    );
    return [same, ...texts, same, same];
  };

  window.dash_clientside = { ...window.dash_clientside, bounds: { syncBounds } };
})();
