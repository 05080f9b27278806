for (const explorer of document.querySelectorAll(".explorer")) {
  const input = explorer.querySelector("input");
  if (!input) continue;
  const { machines, witness } = JSON.parse(explorer.querySelector("script").textContent);
  const panels = explorer.querySelectorAll(".machine");
  const pathLine = explorer.querySelector(".path");
  const unspaced = (text) => text.normalize().replace(/[’‘ʼ´]/g, "'").replace(/\s+/g, "");
  const folded = (text) => unspaced(text).toLowerCase();

  // The longest move that the text begins with, preferring one in the same letter case.
  function nextMove(options, text) {
    const longestFirst = options.map(([move]) => move).sort((a, b) => b.length - a.length);
    const fits = (spell) => (move) =>
      spell(text.replace(/\s+/g, "")).startsWith(spell(move)) && !crossesWords(move, text);
    return longestFirst.find(fits(unspaced)) ?? longestFirst.find(fits(folded));
  }

  // "a b" is two moves, even if the machine also has the move "ab".
  const crossesWords = (move, text) =>
    !move.includes(" ") && unspaced(move).length > text.trim().split(/\s/)[0].length;

  function parse(text) {
    const { transitions } = machines[0];
    const moves = [];
    let state = 0;
    let rest = text.trim();
    while (rest) {
      const move = nextMove(transitions[state], rest);
      if (move === undefined) break;
      moves.push(move);
      state = new Map(transitions[state]).get(move);
      rest = rest.replace(new RegExp(`^(\\s*\\S){${unspaced(move).length}}\\s*`), "");
    }
    return { moves, rest: rest.replace(/^[.?!]$/, ""), options: transitions[state] };
  }

  // Lights up the path through each machine, and describes it.
  function follow(moves) {
    return machines.map((machine, index) => {
      const states = [0];
      for (const move of moves) states.push(new Map(machine.transitions[states.at(-1)]).get(move));
      const visited = new Set(states.flatMap((s, at) => [`s${s}`, `s${states[at - 1]}-s${s}`]));
      panels[index].classList.toggle("following", moves.length > 0);
      for (const shape of panels[index].querySelectorAll("g[data-id]")) {
        const { id } = shape.dataset;
        shape.classList.toggle("visited", moves.length > 0 && visited.has(id));
        shape.classList.toggle("current", moves.length > 0 && id === `s${states.at(-1)}`);
      }
      const answer = machine.outputs[states.at(-1)];
      const path = states.map((state) => machine.names[state]).join(" → ");
      return `${machine.title.split(":")[0]}: ${path}. ${answer === null ? "No answer yet" : `Answer: ${answer}`}.`;
    });
  }

  input.addEventListener("input", () => {
    const { moves, rest, options } = parse(input.value);
    const lines = follow(moves).filter(() => moves.length > 0);
    const next = options.map(([move]) => move).join(", ") || "nothing";
    if (rest) lines.push(`Cannot read “${rest}”. What may come next: ${next}.`);
    pathLine.textContent = lines.join("\n");
  });

  let at = -1;
  for (const button of explorer.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      at = Math.max(0, Math.min(witness.length - 1, at + Number(button.dataset.by)));
      follow(witness.slice(0, at + 1).map((step) => step.move));
      explorer.querySelectorAll(".witness li").forEach((item, index) => {
        if (index === at) item.setAttribute("aria-current", "step");
        else item.removeAttribute("aria-current");
      });
      const { network, automaton, confidence } = witness[at];
      const answers = network === null
        ? "no answer yet"
        : `the machine says ${automaton}; the network says ${network}, ${Math.round(100 * confidence)}% sure`;
      explorer.querySelector(".status").textContent = `Move ${at + 1} of ${witness.length}: ${answers}.`;
      input.value = pathLine.textContent = "";
    });
  }
}
