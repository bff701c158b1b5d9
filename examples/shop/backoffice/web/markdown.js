// Paragraphs, bullet lists, **bold**, `code` and [n] citations. All else stays plain text.
import { h, link } from './dom.js';

export function markdown(text, sources = []) {
  const inline = (line) => line.split(/(\*\*[^*]+\*\*|`[^`]+`|\[\d+\])/).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part[0] === '*') return h('strong', {}, part.slice(2, -2));
    if (part[0] === '`') return h('code', {}, part.slice(1, -1));
    const source = sources[part.slice(1, -1) - 1];
    return source ? h('sup', { title: source.title }, link(source.url, part)) : part;
  });
  return text.split(/\n{2,}/).filter((paragraph) => paragraph.trim()).map((paragraph) => {
    const lines = paragraph.trim().split('\n');
    return lines.every((line) => /^[-*] /.test(line))
      ? h('ul', {}, lines.map((line) => h('li', {}, inline(line.slice(2)))))
      : h('p', {}, inline(paragraph.trim()));
  });
}
