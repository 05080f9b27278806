// Whatever is wider than the screen says so, and can be scrolled from the keyboard.
for (const box of document.querySelectorAll(".scroll")) {
  const mark = () => {
    const hidden = box.scrollWidth - box.clientWidth;
    box.classList.toggle("overflowing", hidden > 1);
    box.classList.toggle("more-to-the-right", hidden - box.scrollLeft > 1);
    box.tabIndex = hidden > 1 ? 0 : -1;
  };
  // In the next frame, as the hint itself changes the size that is being watched.
  const sizes = new ResizeObserver(() => requestAnimationFrame(mark));
  sizes.observe(box);
  sizes.observe(box.firstElementChild);
  box.addEventListener("scroll", mark);
}

// A browser would end a line within 1e-05 or --weight-decay, and no style forbids just that.
function keepWordsWhole() {
  for (const element of document.querySelectorAll("main :is(p, pre, code, li, a, b, h2, h3, h4)")) {
    for (const node of [...element.childNodes].filter((each) => each instanceof Text)) {
      const pieces = node.data.split(/(\s+)/).map((piece) =>
        /[-–?!|}\]).][^\s.,;:)”]/.test(piece)
          ? Object.assign(document.createElement("span"), { className: "unbroken", textContent: piece })
          : piece,
      );
      node.replaceWith(...pieces);
    }
    element.normalize();
  }
}

addEventListener("beforeprint", keepWordsWhole, { once: true });
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const setOpen = (open) => folded.forEach((details) => (details.open = open));
  setOpen(true);
  addEventListener("afterprint", () => setOpen(false), { once: true });
});
