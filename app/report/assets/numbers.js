// The numbers of a figure as CSV: those that it brings, or else those that it draws.
"use strict";

// Undoes the escapes that keep plotly from reading a name as markup.
const unescaped = (text) => (typeof text === "string"
  ? text.replaceAll("&#123;", "{").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&")
  : text);
const titleOf = (part, otherwise) => unescaped(part?.title?.text) || otherwise;
const rounded = (value, digits = 6) => Number(value.toPrecision(digits));

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet runs a cell that begins with one of these.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The lower and upper value at each x of outlines, or of strokes, that nulls keep apart.
function endsOf(trace) {
  const ends = new Map();
  trace.x.forEach((x, at) => trace.y[at] !== null && ends.set(x, [...(ends.get(x) ?? []), trace.y[at]]));
  return [...ends].map(([x, ys]) => ({ x, low: Math.min(...ys), high: Math.max(...ys) }));
}

function pointsOf(trace) {
  const isStrokes = trace.y?.length > 2 && trace.x[0] === trace.x[2] && trace.y.every((y, at) => at % 3 < 2 || y === null);
  if (trace.fill === "toself" || isStrokes) return endsOf(trace);
  const { error_y: whiskers, marker } = trace;
  return trace.x.map((x, at) => {
    if (trace.type === "box") {
      const [p5, q25, median, q75, p95] = ["lowerfence", "q1", "median", "q3", "upperfence"].map((name) => trace[name][at]);
      return { x, p5, q25, median, q75, p95 };
    }
    const point = { x, y: trace.y[at] };
    if (point.y === null) return null;
    if (whiskers?.array[at] != null) point.high = rounded(point.y + whiskers.array[at]);
    if (whiskers?.arrayminus?.[at] != null) point.low = rounded(point.y - whiskers.arrayminus[at]);
    if (Array.isArray(marker?.color)) point.colour = marker.color[at];
    if (Array.isArray(trace.text)) point.name = unescaped(trace.text[at]);
    return point;
  }).filter(Boolean);
}

function gridRows(trace, layout, spell) {
  const quantity = titleOf(trace.colorbar, "value");
  // A logarithmic map holds exponents, with a floor far below its scale in place of zero.
  const isLog = trace.hovertemplate.includes("10<sup>");
  const value = (z) => (z === null || !isLog ? z : z < trace.zmax - 8.9 ? 0 : rounded(10 ** z, 3));
  const rows = trace.x.map((x, at) => [spell(x), ...trace.z.map((row) => value(row[at]))]);
  const across = titleOf(layout.yaxis, "");
  const heading = trace.y.map((y) => `${quantity}, ${across} ${unescaped(y)}`.replace("  ", " "));
  return [[titleOf(layout.xaxis, "x"), ...heading], ...rows.filter((row) => row.slice(1).some((z) => z !== null))];
}

function polarRows({ theta, base, r, marker }) {
  const heading = ["Direction (°)", "Speed from", "Speed to", titleOf(marker.colorbar, "value")];
  return [heading, ...theta.map((angle, at) => [angle, base[at], rounded(base[at] + r[at]), marker.color[at]])];
}

// Series along one axis get a column each. Clouds of points get a row for each point.
function seriesRows(data, layout, spell) {
  const yTitle = Object.keys(layout).filter((key) => key.startsWith("yaxis")).map((key) => titleOf(layout[key], "")).find(Boolean) ?? "value";
  let owner = "";
  const series = data.filter((trace) => trace.x && (trace.name || trace.hoverinfo !== "skip" || trace.fill)).map((trace) => {
    let name = unescaped(trace.name ?? trace.legendgroup ?? "");
    // In rows of profiles, an interval belongs to the bars before it.
    if (trace.type === "bar") owner = name;
    else if (trace.yaxis) name = `${owner}, ${name}`;
    return { name, trace, points: pointsOf(trace) };
  });
  const isCloud = ({ trace, points }) => new Set(points.map(({ x }) => x)).size < points.length
    || (trace.mode === "markers" && !layout.hovermode);
  if (series.some(isCloud)) {
    const keys = [...new Set(series.flatMap(({ points }) => points.flatMap(Object.keys)))];
    const titles = { x: titleOf(layout.xaxis, "x"), y: yTitle, colour: titleOf(data[0].marker?.colorbar, "colour") };
    const rows = series.flatMap(({ name, points }) => points.map((point) => [name, ...keys.map((key) => (key === "x" ? spell(point.x) : point[key]))]));
    return [["series", ...keys.map((key) => titles[key] ?? key)], ...rows];
  }
  const columns = new Map();
  const positions = new Set();
  for (const { name, points } of series) {
    for (const { x, ...values } of points) {
      positions.add(x);
      for (const [key, value] of Object.entries(values)) {
        const title = `${name}${key === "y" ? "" : `, ${key}`} [${yTitle}]`;
        if (!columns.has(title)) columns.set(title, new Map());
        columns.get(title).set(x, value);
      }
    }
  }
  const order = [...positions];
  if (layout.xaxis.type === "date") order.sort();
  else if (order.every((x) => typeof x === "number")) order.sort((a, b) => a - b);
  const rows = order.map((x) => [spell(x), ...[...columns.values()].map((column) => column.get(x))]);
  return [[titleOf(layout.xaxis, "x"), ...columns.keys()], ...rows];
}

function rowsOf({ data, layout, numbers }) {
  if (numbers) {
    const columns = Object.values(numbers);
    return [Object.keys(numbers), ...columns[0].map((_, at) => columns.map((column) => column[at]))];
  }
  if (data[0]?.type === "barpolar") return polarRows(data[0]);
  const { type, tickvals, ticktext } = layout.xaxis;
  const spell = (x) => {
    if (type === "date") return x.replace("T", " ").replace(/\.000$/, "");
    return unescaped((type !== "log" && ticktext?.[tickvals.indexOf(x)]) || x);
  };
  return data[0]?.type === "heatmap" ? gridRows(data[0], layout, spell) : seriesRows(data, layout, spell);
}

// The byte order mark makes Excel read µ and ³ rightly.
const csvOf = (figure) => `\ufeff${rowsOf(figure).map((row) => row.map(csvCell).join()).join("\r\n")}\r\n`;
