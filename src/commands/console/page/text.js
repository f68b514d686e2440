// Puts text that nobody can trust on the page. It stays text, and nothing in it can hide.

// Enough white space to push the rest out of sight; a character that is invisible, changes the
// direction of others or is piled on them; and other letters, which may pass for ASCII.
const UNSEEN = /\p{C}|\p{Z}|\p{Default_Ignorable_Code_Point}|(?<=\p{M}{2})\p{M}/uy;
const PIECES = /(?<gap>[ \t\r\n]{40,}|(?:[ \t\r]*\n){4,})|(?<plain>[!-~]+|[ \t\n])|[^]/gu;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function kindOf(match, isOneLine) {
  if (match.groups.gap) return "gap";
  if (match.groups.plain) return isOneLine && /[\t\n]/.test(match[0]) ? "unseen" : "plain";
  UNSEEN.lastIndex = match.index;
  return UNSEEN.test(match.input) ? "unseen" : "foreign";
}

function codeOf(character) {
  return `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}

const PIECE_AS = {
  plain: (text) => text,
  foreign: (text) => element("bdi", "foreign", text),
  unseen: (text) => element("mark", "", [...text].map(codeOf).join(" ")),
  gap: (text) => element("mark", "", `${text.length} blanks${text.includes("\n") ? " ↵" : ""}`),
};

/** The nodes that show a text. */
export function shown(text, isOneLine = true) {
  const pieces = [];
  for (const match of String(text).matchAll(PIECES)) {
    const kind = kindOf(match, isOneLine);
    if (pieces.at(-1)?.kind === kind) pieces.at(-1).text += match[0];
    else pieces.push({ kind, text: match[0] });
  }
  return pieces.map((piece) => PIECE_AS[piece.kind](piece.text));
}

/** The node that shows a JSON value. */
export function shownValue(value) {
  if (value === "") return element("span", "faint", "(empty)");
  if (value === "(hidden)") return element("span", "faint", value);
  if (typeof value !== "object" || value === null) return element("span", "", shown(value, false));
  const entries = Object.entries(value);
  if (!entries.length) return element("span", "faint", "(none)");
  const part = ([key, inner]) =>
    element("span", "part", !Array.isArray(value) && element("span", "faint", shown(key), " "),
      shownValue(inner));
  return element("span", Array.isArray(value) ? "parts list" : "parts", entries.map(part));
}

export const count = (number) => number.toLocaleString("en");
