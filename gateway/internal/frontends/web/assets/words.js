// The console's languages. The English text is the key, so it stays in the code that shows it.
const storageKey = "ohmo.language";
const catalogues = ["pages", "chat", "setup"];

export const language = localStorage.getItem(storageKey) ?? (navigator.language.startsWith("zh") ? "zh" : "en");
document.documentElement.lang = language === "zh" ? "zh-CN" : "en";

const read = async (name) => (await fetch(`/assets/${language}/${name}.json`)).json();
const translations = new Map(language === "en" ? [] : (await Promise.all(catalogues.map(read))).flatMap(Object.entries));

export function setLanguage(chosen) {
  localStorage.setItem(storageKey, chosen);
  location.reload();
}

// t("Note {0}", id) is the text in the reader's language. The first argument must be a literal
// in double quotes: a test finds each one and checks its translation.
export const t = (text, ...values) => parts(text, ...values).join("");

// parts is t for values that are elements, such as links. It returns children for h.
export const parts = (text, ...values) => (translations.get(text) ?? text).split(/\{(\d)\}/).map((piece, i) => (i % 2 ? values[piece] : piece));
