// A node's source, with the lines that the patch drops and writes among its own.

const MOST_LINES = 3000;

// The line asked for, or else the first that the patch touches, or else the most suspect.
function openingLine(node, asked) {
  const lines = [Number(asked), node.hunks?.[0].first, ...(node.marked_lines ?? [])];
  return lines.find((line) => line >= node.first && line <= node.last + 1);
}

function sourceRow(text, className, number) {
  const row = element("span", { className }, text);
  if (number) row.dataset.line = number;
  return row;
}

function sourceOf(node, askedLine) {
  if (!node.text) return [];
  const lines = picture.texts[node.text].replace(/\n$/, "").split("\n");
  const opening = openingLine(node, askedLine);
  const end = Math.min(node.last, lines.length);
  const first = Math.max(node.first, Math.min((opening ?? 0) - MOST_LINES / 2, end - MOST_LINES + 1));
  const last = Math.min(end, first + MOST_LINES - 1);
  const hunks = node.hunks ?? [];
  const marked = new Set([Number(askedLine), ...(node.marked_lines ?? [])]);
  const rows = first > node.first ? [sourceRow(`… ${first - node.first} lines before`, "")] : [];
  for (let number = first; number <= last + 1; number++) {
    const written = hunks.find((hunk) => hunk.first + hunk.dropped === number)?.written ?? [];
    const here = written.map((text) => sourceRow(text, "added"));
    if (number <= last) {
      const isDropped = hunks.some((hunk) => number >= hunk.first && number < hunk.first + hunk.dropped);
      const role = isDropped ? "removed" : marked.has(number) ? "marked" : "";
      here.push(sourceRow(lines[number - 1], role, number));
    }
    if (number === opening) here.at(-1)?.classList.add("opening");
    rows.push(...here);
  }
  if (last < end) rows.push(sourceRow(`… and ${end - last} more lines`, ""));
  return [element("h4", {}, sourceHeading(node)), element("pre", { className: "source", tabIndex: 0 }, ...rows)];
}

function sourceHeading(node) {
  if (node.text !== node.file) return "Source, as the patch writes it";
  if (node.hunks) return "Source, with the patch's lines";
  return isRun ? "Source, as the run saw it" : "Source";
}

// Not scrollIntoView, which would move the page too.
function scrollToOpeningLine(panel) {
  const row = panel.querySelector(".opening");
  if (!row) return;
  const source = row.parentElement;
  source.scrollTop = row.offsetTop - source.clientHeight / 3;
  const overflow = row.getBoundingClientRect().bottom + 3 * row.offsetHeight - panel.getBoundingClientRect().bottom;
  panel.scrollTop = Math.max(0, overflow);
}
