// Colours for code: comments, strings, numbers and keywords. One rough grammar serves all languages,
// which differ here only in their comments and quotes. The text itself is never changed.
import { h } from "./dom.js";

// Longer code stays plain, so that drawing it is quick.
const maxLength = 50_000;

const keywords = new Set(`abstract and as async await break case catch chan class const continue def default defer del do done elif else end
  enum esac except export extends false False fi final finally fn for foreach from fun func function go if impl implements import in instanceof
  interface is lambda let local loop match mod module mut namespace new nil None not null or package pass private protected pub public raise range
  return select self static struct super switch then this throw trait true True try type typeof undefined unless use using val var void when where
  while with yield`.split(/\s+/));
const sqlKeywords = new Set(`all alter and as asc between by case create delete desc distinct drop else end exists from group having in index inner
  insert into is join key left like limit not null on or order primary references select set table then union update values when where with`.split(/\s+/));

const slashes = String.raw`\/\/.*|\/\*[^]*?(?:\*\/|$)`;
const hashes = String.raw`(?<!\S)#.*`;
const quotes = String.raw`"(?:\\.|[^"\\\n])*"?|(?<![\w&<])'(?:\\.|[^'\\\n])*'?`;
const families = [
  ["c cpp c++ cs csharp dart go java javascript js json jsonc jsx kotlin php proto rust rs scala swift ts tsx typescript", slashes, "`[^`]*`?|" + quotes, keywords],
  ["bash console dockerfile makefile perl powershell py python r rb ruby sh shell zsh", hashes, String.raw`"""[^]*?(?:"""|$)|` + quotes, keywords],
  ["conf ini toml yaml yml", hashes, quotes, new Set(["true", "false", "null"])],
  ["css scss", String.raw`\/\*[^]*?(?:\*\/|$)`, quotes, new Set()],
  ["html svg vue xml", "<!--[^]*?(?:-->|$)", quotes, new Set()],
  ["sql", "--.*", quotes, { has: (word) => sqlKeywords.has(word.toLowerCase()) }],
];

// highlight returns children for h.
export function highlight(code, language = "") {
  const [, comment, string, words] = families.find(([names]) => names.split(" ").includes(language.toLowerCase())) ?? [];
  if (!comment || code.length > maxLength) return code;
  const pieces = [];
  let from = 0;
  for (const { 0: text, index, groups } of code.matchAll(new RegExp(String.raw`(?<comment>${comment})|(?<string>${string})|(?<number>\d[\w.]*)|[A-Za-z_]\w*`, "g"))) {
    const kind = Object.keys(groups).find((name) => groups[name]) ?? (words.has(text) ? "keyword" : code[index + text.length] === "(" && "name");
    if (!kind) continue;
    pieces.push(code.slice(from, index), h("span.code-" + kind, text));
    from = index + text.length;
  }
  return [pieces, code.slice(from)];
}
