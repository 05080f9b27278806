// What the browser tests measure of a page as it is laid out.
globalThis.visible = (selector) =>
  [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());

globalThis.wordsIn = (elements) =>
  [...elements].flatMap((element) => element.textContent.match(/\S+/g) ?? []);

globalThis.visibleTexts = () =>
  visible("body *").flatMap((element) =>
    [...element.childNodes].filter((node) => node instanceof Text && node.data.trim()),
  );

// Each piece of text with its size on the screen, in charts and machines too.
globalThis.labels = () => {
  const inPage = visibleTexts().map(({ data, parentElement: element }) => ({
    text: data,
    pixels: parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1),
  }));
  const inCharts = visible("img").flatMap((image) => {
    const source = atob(image.src.split(",")[1]);
    const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    const scale = image.getBoundingClientRect().width / svg.viewBox.baseVal.width;
    return [...svg.querySelectorAll("text[style], tspan[style]")].map((text) => ({
      text: text.textContent,
      pixels: parseFloat(text.style.fontSize) * scale,
    }));
  });
  return [...inPage, ...inCharts];
};

// For each box that hides something to its side, whether it says so.
globalThis.scrollingWithHints = () =>
  visible("main div")
    .filter((box) => getComputedStyle(box).overflowX !== "visible")
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => getComputedStyle(box, "::before").content.includes("Scroll"));

globalThis.rightEdge = () =>
  Math.max(...visible("main :is(table, img, svg, p, pre, li)").map((each) => each.getBoundingClientRect().right));

globalThis.wordsOnTwoLines = () => {
  const range = new Range();
  return visibleTexts().flatMap((node) =>
    [...node.data.matchAll(/\S+/g)].flatMap(({ 0: word, index }) => {
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      return new Set([...range.getClientRects()].map(({ top }) => top)).size > 1 ? [word] : [];
    }),
  );
};
