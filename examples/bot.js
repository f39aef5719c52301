// A Zombie Dice bot in JavaScript:  zenv eval zombie-dice "exec:node examples/bot.js" heuristic
//
// zenv writes a position on each line of standard input, and reads an answer from each line of
// standard output. Print anything else with console.error. See docs/agents.md.

const readline = require("node:readline");

function act({ view }) {
  const shotguns = view.shotguns.reduce((sum, count) => sum + count);
  return shotguns >= 2 || view.turn_brains >= 6 ? "stop" : "roll";
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const position = JSON.parse(line);
  if (position.protocol !== 1) throw new Error(`protocol ${position.protocol} is not 1`);
  console.log(JSON.stringify({ action: act(position) }));
});
