// Line plots on a canvas. A series is {values, colour, dashed, filled}; null leaves a gap.

const MARGIN = { left: 40, right: 4, top: 6, bottom: 18 };
const TOPS = [1, 1.5, 2, 3, 4, 6, 8, 10];

const colourOf = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Return a round number at or above `value`. */
export function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * TOPS.find((top) => top * unit >= value * 0.999);
}

export function drawPlot(canvas, series, { low, high, ends }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const x = (share) => MARGIN.left + share * (width - MARGIN.left - MARGIN.right);
  const y = (value) =>
    MARGIN.top + ((high - value) / (high - low)) * (height - MARGIN.top - MARGIN.bottom);

  pen.font = "11px system-ui, sans-serif";
  pen.textAlign = "right";
  for (const value of [low, (low + high) / 2, high]) {
    pen.fillStyle = colourOf("line");
    pen.fillRect(x(0), Math.round(y(value)), x(1) - x(0), 1);
    pen.fillStyle = colourOf("faint");
    pen.fillText(Number(value.toPrecision(3)), x(0) - 6, y(value) + 4);
  }
  pen.fillText(ends[1], x(1), height - 2);
  pen.textAlign = "left";
  pen.fillText(ends[0], x(0), height - 2);

  pen.lineWidth = 1.6;
  pen.lineJoin = "round";
  for (const { values, colour, dashed, filled } of series) {
    pen.strokeStyle = pen.fillStyle = colourOf(colour);
    pen.setLineDash(dashed ? [5, 4] : []);
    const [line, area] = [new Path2D(), new Path2D()];
    values.forEach((value, k) => {
      if (value === null) return;
      const [at, opens] = [x(k / (values.length - 1)), (values[k - 1] ?? null) === null];
      if (opens) area.moveTo(at, y(low));
      line[opens ? "moveTo" : "lineTo"](at, y(value));
      area.lineTo(at, y(value));
      if ((values[k + 1] ?? null) === null) area.lineTo(at, y(low));
    });
    pen.globalAlpha = 0.16;
    if (filled) pen.fill(area);
    pen.globalAlpha = 1;
    pen.stroke(line);
  }
}
