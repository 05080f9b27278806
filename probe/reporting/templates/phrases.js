// Reads a typed phrase as probe/tasks/typed.py does. A test holds the two to the same tokens.
class Unreadable extends Error {}

const PUNCTUATION = '.,;:!?"“”';
const PIECES = new RegExp(`'s(?![\\p{L}\\p{N}_])|[()${PUNCTUATION}]|'?[^'()${PUNCTUATION}]*`, "giu");
const withPlainApostrophes = (text) => text.replace(/[’‘ʼ`´′]/g, "'");
const caseless = (text) => withPlainApostrophes(text).toUpperCase().toLowerCase();

// A word of the vocabulary is taken as it is; only others are repaired.
function tokenize(text, vocabulary) {
  const lettersOnly = vocabulary.every((word) => [...word].length === 1);

  function known(word) {
    if (vocabulary.includes(word)) return word;
    const spellings = vocabulary.filter((each) => caseless(each) === caseless(word));
    return spellings.length === 1 ? spellings[0] : null;
  }

  function tokensOfPiece(piece) {
    if (known(piece)) return [known(piece)];
    if (PUNCTUATION.includes(piece)) return [];
    throw new Unreadable(`“${piece}” is not one of the machine's words`);
  }

  function tokensOfWord(word) {
    if (known(word)) return [known(word)];
    const plain = withPlainApostrophes(word);
    return (lettersOnly ? [...plain] : plain.match(PIECES).filter(Boolean)).flatMap(tokensOfPiece);
  }

  return text.normalize().split(/\s+/).filter(Boolean).flatMap(tokensOfWord);
}

// The report sets an input in quotation marks of its own, and it may be pasted with them.
function readPhrase(text, vocabulary) {
  const quoted = text.match(/^\s*“(.*)”[.,;:]?\s*$/s);
  const words = text.normalize().trim().split(/\s+/);
  const isOurs = quoted && ![words[0], words.at(-1)].every((word) => vocabulary.includes(word));
  return tokenize(isOurs ? quoted[1] : text, vocabulary);
}
