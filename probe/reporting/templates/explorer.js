// The states that tokens lead through, by the shortest move each time, and the tokens left over.
function walk({ transitions }, tokens) {
  const states = [0];
  let rest = tokens;
  for (;;) {
    const [next] = transitions[states.at(-1)]
      .map(([move, target]) => ({ words: move.split(" "), target }))
      .filter(({ words }) => words.every((word, at) => word === rest[at]))
      .sort((a, b) => a.words.length - b.words.length);
    if (!next) return { states, rest };
    states.push(next.target);
    rest = rest.slice(next.words.length);
  }
}

// A state that ends the input may be written in the box before it, which is then the current one.
function lightUp(panel, states) {
  const shapes = [...panel.querySelectorAll("g[data-id]")];
  const visited = new Set(states.flatMap((s, at) => [`s${s}`, `s${states[at - 1]}-s${s}`]));
  const current = states.findLast((s) => shapes.some(({ dataset }) => dataset.id === `s${s}`));
  panel.classList.toggle("following", states.length > 0);
  for (const shape of shapes) {
    shape.classList.toggle("visited", visited.has(shape.dataset.id));
    shape.classList.toggle("current", shape.dataset.id === `s${current}`);
  }
}

function shortList(items, most = 20) {
  const more = items.length > most ? `, and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + more;
}

function describe(machine, tokens, { states, rest }) {
  const last = states.at(-1);
  const moves = shortList(machine.transitions[last].map(([move]) => move)) || "nothing";
  if (rest.length) {
    const read = tokens.slice(0, -rest.length).join(" ");
    const where = read ? `after “${read}”` : "at the start";
    return `Cannot read “${rest.join(" ")}” ${where}. What may come there: ${moves}.`;
  }
  const answer = machine.outputs[last];
  const ending = answer === null ? `No answer yet. What may come next: ${moves}` : `Answer: ${answer}`;
  return `${machine.title}: ${states.map((state) => machine.names[state]).join(" → ")}. ${ending}.`;
}

for (const explorer of document.querySelectorAll(".explorer")) {
  const input = explorer.querySelector("input");
  if (!input) continue;
  const { machines, words, witness } = JSON.parse(explorer.querySelector("script").textContent);
  const panels = explorer.querySelectorAll(".machine");
  const pathLine = explorer.querySelector(".path");
  const status = explorer.querySelector(".status");
  let stepsTaken = 0;

  // Lights up each machine that can read all the tokens, and returns what each makes of them.
  function follow(tokens) {
    return machines.flatMap((machine, index) => {
      const walked = walk(machine, tokens);
      lightUp(panels[index], tokens.length && !walked.rest.length ? walked.states : []);
      return tokens.length ? [describe(machine, tokens, walked)] : [];
    });
  }

  function stepTo(count) {
    stepsTaken = count;
    follow(witness.slice(0, count).flatMap(({ move }) => move.split(" ")));
    explorer.querySelectorAll(".witness li").forEach((item, index) => {
      item.ariaCurrent = index === count - 1 ? "step" : null;
    });
    if (!status) return;
    explorer.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    status.textContent = count ? `Move ${count} of ${witness.length}: ${witness[count - 1].says}.` : "";
  }

  function followTyped() {
    stepTo(0);
    try {
      pathLine.textContent = [...new Set(follow(readPhrase(input.value, words)))].join("\n");
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      pathLine.textContent = `Cannot read this: ${error.message}, which are ${shortList(words)}.`;
    }
  }

  input.addEventListener("input", followTyped);
  // After Back, the browser has by then put the phrase back in its box.
  addEventListener("pageshow", () => input.value && followTyped());
  for (const button of explorer.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      stepTo(Math.max(1, Math.min(witness.length, stepsTaken + Number(button.dataset.by))));
      input.value = pathLine.textContent = "";
    });
  }
}
