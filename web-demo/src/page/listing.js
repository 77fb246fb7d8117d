// Shows a module's own source, so that the page cannot drift from the code that runs.
import { classHighlighter, highlightCode } from '@lezer/highlight';
import { parser } from '@lezer/javascript';
import { element, fill } from './dom.js';

const TYPE_COMMENT = /^ *\/\*\*[^]*?\*\/\n+/gm;

/**
 * @param {string} id
 * @param {string} source
 */
export function showListing(id, source) {
  const code = source.replace(TYPE_COMMENT, '').trim();
  const verbs = code.match(/(?<=import \{)[^}]*(?=\} from 'segdist')/)?.[0].match(/\w+/g) ?? [''];
  const listing = element('code', {});
  highlightCode(
    code,
    parser.parse(code),
    classHighlighter,
    (text, classes) => {
      const isVerb = classes.includes('variableName') && verbs.includes(text);
      listing.append(element('span', { className: isVerb ? 'verb' : classes }, text));
    },
    () => listing.append('\n'),
  );
  fill(id, listing);
}
