// A run as a chat. Trace text goes in as text; `html` is the server's Markdown, in which it is escaped.

const FOLDED = new Set(["system", "tool", "document", "steps"]);
const SUMMARY_CHARACTERS = 140;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function transcript(passages, isRaw) {
  if (!passages.length) return [element("p", "quiet", "This run has no inputs or outputs.")];
  return passages.map((passage) => {
    const body = element("div", "body", ...contents(passage, isRaw));
    const shown = FOLDED.has(passage.part) ? folded(passage, body) : bubble(passage, body);
    shown.classList.toggle("failed", passage.failed);
    shown.open = passage.failed || Boolean(passage.quote);
    if (passage.quote) {
      shown.classList.add("quoted");
      highlight(body, passage.quote);
    }
    return shown;
  });
}

function bubble(passage, body) {
  return element("article", passage.part, element("div", "who", `${passage.part} ${passage.title}`), body);
}

function folded(passage, body) {
  const kind = element("span", "who", passage.failed ? `failed ${passage.part}` : passage.part);
  const gist = passage.part === "steps" ? passage.text.split("\n").length : passage.text.slice(0, SUMMARY_CHARACTERS);
  const start = element("span", "quiet", gist);
  return element("details", passage.part, element("summary", "", kind, element("b", "", passage.title), start), body);
}

function contents(passage, isRaw) {
  if (passage.part === "tool") {
    const result = element("pre", "", passage.result ?? "(no result)");
    return [element("pre", "arguments", passage.text), "\n", result];
  }
  if (!passage.text.trim()) return [element("div", "quiet", "(empty)")];
  if (isRaw || !passage.html) return [element("div", "plain", passage.text)];
  const markdown = element("div", "markdown");
  markdown.innerHTML = passage.html;
  return [markdown];
}

// By its words alone, since rendering drops Markdown's punctuation and splits the text among elements.
function highlight(body, quote) {
  const words = quote.match(/[\p{L}\p{N}]+/gu) ?? [];
  const found = new RegExp(words.join("[^\\p{L}\\p{N}]*"), "u").exec(body.textContent);
  if (!found) return;
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const ranges = [];
  for (let offset = 0; walker.nextNode(); offset += walker.currentNode.length) {
    const start = Math.max(found.index - offset, 0);
    const end = Math.min(found.index + found[0].length - offset, walker.currentNode.length);
    if (start >= end || !walker.currentNode.data.trim()) continue;
    const range = new Range();
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, end);
    ranges.push(range);
  }
  for (const range of ranges) range.surroundContents(element("mark", ""));
}
