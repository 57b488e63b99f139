// The numbers of a figure as CSV. A table is a list of [title, column].
"use strict";

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet runs a cell that begins with one of these.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const spellTime = (time) => new Date(time).toISOString().replace("T", " ").replace(/(\.000)?Z$/, "");

function csvOf(table) {
  const columns = table.map(([, { times, values }]) => values ?? times.map(spellTime));
  const line = (cells) => `${cells.map(csvCell).join()}\r\n`;
  const rows = (columns[0] ?? []).map((_, row) => line(columns.map((column) => column[row])));
  // The byte order mark makes Excel read µ and ³ rightly.
  return new Blob(["\ufeff", line(table.map(([title]) => title)), rows.join("")], { type: "text/csv" });
}

// A report holds the numbers of all its figures, as chart_numbers.py packs them.
async function packedNumbers(index) {
  const { tables, columns } = JSON.parse(document.getElementById("numbers").textContent);
  if (!tables[index]) throw new Error("This chart has too many numbers for a report. The live page and `supersite export` give them.");
  return Promise.all(tables[index].map(async ([title, place]) => [title, await unpacked(...columns[place])]));
}

async function unpacked(form, base64) {
  const gzip = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const content = new Response(new Blob([gzip]).stream().pipeThrough(new DecompressionStream("gzip")));
  if (form === "values") return { values: await content.json() };
  let time = 0;
  if (form === "steps") return { times: (await content.json()).map((step) => (time += step)) };
  const bytes = new Uint8Array(await content.arrayBuffer()), length = bytes.length / 6, cell = new DataView(new ArrayBuffer(6));
  const values = Array.from({ length }, (_, row) => {
    for (let at = 0; at < 6; at++) cell.setUint8(at, bytes[at * length + row]);
    const whole = cell.getUint32(0, true);
    return whole === 1 ? null : Number(`${whole & 1 ? "-" : ""}${whole >> 1}e${cell.getInt16(4, true)}`);
  });
  return { values };
}
