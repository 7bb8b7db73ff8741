// Which action a key stands for, on any keyboard.

const PLAIN = {
  enter: "accept", n: "none", s: "skip", u: "undo", delete: "clear", backspace: "clear", escape: "reset",
  e: "type", a: "add", x: "remove", v: "nextValue", " ": "acceptRow",
  ...Object.fromEntries([..."123456789"].map((digit, n) => [digit, `choose ${n}`])),
  arrowup: "up", arrowdown: "down", arrowleft: "left", arrowright: "right", g: "grid", d: "doubtful",
  "/": "search", f: "search", p: "page", "[": "pageBefore", "]": "pageAfter",
  pageup: "pageBefore", pagedown: "pageAfter", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", "?": "help",
};
const SHIFTED = { arrowleft: "endBack", arrowright: "endOn", arrowup: "startBack", arrowdown: "startOn" };
const BRACKETS = { BracketLeft: "[", BracketRight: "]" };

export function actionOf(event) {
  const key = event.key.toLowerCase();
  const isSign = /^[^\p{L}\p{N}]$/u.test(key);
  // Many keyboards type a bracket with AltGr, which Windows reports as Ctrl and Alt.
  const modified = event.metaKey || (event.altKey ? !isSign : event.ctrlKey);
  if (/^[a-z]$/.test(key)) return modified ? searchKey(event, key) : PLAIN[key];
  // In another script, a key stands for the Latin letter or the digit in its place.
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase() ?? BRACKETS[event.code];
  if (modified) return searchKey(event, place);
  return (event.shiftKey && SHIFTED[key]) || PLAIN[key] || PLAIN[place];
}

/** The browser's own search would move only one pane. */
const searchKey = (event, letter) => (letter === "f" && !event.altKey ? "search" : undefined);
