// The words of a text, which a selection grows to. Offsets count UTF-16 units.

const UNSPACED = ["Han", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"].map((s) => `\\p{scx=${s}}`);
const LETTERS = String.raw`(?:(?![${UNSPACED.join("")}])[\p{L}\p{N}\p{M}]|[\u00ad\u200c\u200d](?=\p{L}))+`;
const SIGNS = String.raw`(?:(?<![\p{L}\p{N}])[-−](?=\p{Sc}?\d))?(?:\p{Sc}(?=\d))?`;
const JOINT = String.raw`(?<=\d)[.,/:'’-](?=\d)|['’](?![sS]\b)`; // 1,250.50 and O'Neil, but not Ann's
// Where no spaces tell the words apart, each character stands alone, with its marks.
const CHARACTER = String.raw`(?:\p{RI}\p{RI}|\S)(?:\u17d2\p{L}|\u200d\p{ExtPict}|[\p{M}\p{EMod}\u{e0020}-\u{e007f}])*`;
const WORD = new RegExp(String.raw`${SIGNS}${LETTERS}(?:(?:${JOINT})${LETTERS})*(?:(?<=\d)%)?|${CHARACTER}`, "gu");
const REACH = 200;

function wordsAround(text, at) {
  const from = Math.max(at - REACH, 0);
  const found = text.slice(from, at + REACH).matchAll(WORD);
  return Array.from(found, (word) => [from + word.index, from + word.index + word[0].length]);
}

export function wholeWords(text, start, end) {
  const across = (at) => wordsAround(text, at).find((word) => word[0] < at && at < word[1]);
  return [across(start)?.[0] ?? start, across(end)?.[1] ?? end];
}

/** An emoji, or a letter with its accent, is several units that must not be parted. */
export function wholeCharacters(text, start, end) {
  const characters = new Intl.Segmenter().segment(text);
  const last = characters.containing(end - 1);
  return [characters.containing(start).index, last.index + last.segment.length];
}

/** The next start (side 0) or end (side 1) of a word, forwards or backwards. */
export function nextEdge(text, at, side, forwards) {
  const edges = wordsAround(text, at).map((word) => word[side]);
  return (forwards ? edges.find((edge) => edge > at) : edges.findLast((edge) => edge < at)) ?? at;
}
